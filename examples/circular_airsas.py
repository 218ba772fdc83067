"""The whole chain on real pings: image a circular AirSAS scan, simulate its twin, and score the twin.

    python examples/circular_airsas.py FOLDER [--networks H,K] [--figure twin.png]

The scan is the cork cut-out of github.com/awreed/CSAS_Deconvolution_INR; docs/imaging.md lists the files and
arrays that FOLDER must hold. It is one scene, so the scores are a worked example, not a finding.
"""

import argparse
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import sas_fidelity as sf

SECTOR_PINGS = 5  # the table turns one degree a ping
GROUP_SECTORS = 6
CHIP_AXIS_M = 0.003 * (np.arange(128) - 63.5)
BRIGHT = 0.2  # of the image's peak


def load(path, *names):
    try:
        with np.load(path) as file:
            return [file[name] for name in names]
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise sf.InputError(f"{path}: cannot read {', '.join(names)} ({error})") from None


def without_static_echoes(samples):
    """The authors' step, which is not linear: it takes the mean ping out only of samples that resemble it."""
    mean = samples.mean(axis=0)
    sign, mean_sign = np.where(samples < 0, -1, 1), np.where(mean < 0, -1, 1)
    unlike = np.where(sign == mean_sign, 1, 1 + np.pi**2) * (1 + (np.abs(mean) - np.abs(samples)) ** 2)
    return samples - sign * np.abs(mean) / unlike


def read_scan(folder):
    """The 20 kHz scan less the empty scene, and its replica."""
    names = "pings", "replica", "tx_xyz", "rx_xyz", "temperature_c", "sample_rate_hz", "group_delay_samples"
    samples, replica, tx_m, rx_m, temperature_c, rate_hz, group_delay = load(folder / "cutout_20k.npz", *names)
    (empty,) = load(folder / "background_20k.npz", "pings")
    if empty.shape != samples.shape:
        raise sf.InputError(f"{folder}: the scan's pings have shape {samples.shape}, the background's {empty.shape}")
    speed_m_s = 331.4 + 0.6 * temperature_c.astype(float)
    return sf.Pings(samples - empty, rate_hz, tx_m, rx_m, speed_m_s, start_s=-group_delay / rate_hz), replica


def coherence(first, second):
    """|Σ conj(a) b| / (‖a‖ ‖b‖)."""
    first, second = first.astype(complex), second.astype(complex)
    return abs(np.vdot(first, second)) / (np.linalg.norm(first) * np.linalg.norm(second))


def simulate_twin(pings, replica, image, x_m, y_m, seed):
    """The same geometry, looking at a point of random complex amplitude at each bright pixel."""
    rows, columns = np.nonzero(np.abs(image) > BRIGHT * np.abs(image).max())
    return sf.simulate_points(
        np.column_stack([x_m[columns], y_m[rows], np.zeros(rows.size)]),
        np.random.default_rng(seed).normal(size=(rows.size, 2)) @ [1, 1j],
        tx_m=pings.tx_m,
        rx_m=pings.rx_m,
        pulse=replica,
        sample_rate_hz=pings.sample_rate_hz,
        n_samples=pings.samples.shape[1],
        sound_speed_m_s=pings.sound_speed_m_s,
    )


def sector_chips(pings):
    """One chip of the table's centre from each sector's pings alone."""
    chips = []
    for first in range(0, len(pings.samples), SECTOR_PINGS):
        per_ping = ("samples", "tx_m", "rx_m", "sound_speed_m_s")
        sector = replace(pings, **{name: getattr(pings, name)[first : first + SECTOR_PINGS] for name in per_ping})
        chips.append(sf.beamform(sector, x_m=CHIP_AXIS_M, y_m=CHIP_AXIS_M))
    return np.array(chips)


def draw(path, panels):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 8), layout="constrained")
    for axes, (title, (image, x_m, y_m)) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        level_db = 20 * np.log10(np.maximum(np.abs(image) / np.abs(image).max(), 1e-3))
        shown = axes.pcolormesh(x_m, y_m, level_db, vmin=-30, vmax=0, rasterized=True)
        axes.set(title=title, xlabel="x (m)", ylabel="y (m)", aspect="equal")
    figure.colorbar(shown, ax=figure.axes, label="dB below the peak", shrink=0.6)
    try:
        figure.savefig(path, dpi=150)
    except (OSError, ValueError) as error:
        raise sf.InputError(f"--figure {path}: {error}") from None


def run(folder, networks, seed, figure):
    raw, replica = read_scan(folder)
    reference, x_m, y_m, mask = load(folder / "reference_20k.npz", "image", "x", "y", "mask")
    real = sf.compress(replace(raw, samples=without_static_echoes(raw.samples)), replica)
    image = mask * sf.beamform(real, x_m=x_m, y_m=y_m)
    print(f"Coherence with the authors' image: {coherence(image, reference):.6f}", flush=True)

    twin = sf.compress(simulate_twin(raw, replica, image, x_m, y_m, seed), replica)
    measured, simulated = sector_chips(real), sector_chips(twin)
    if figure:
        panels = {
            "Measured": (image, x_m, y_m),
            "Simulated twin": (mask * sf.beamform(twin, x_m=x_m, y_m=y_m), x_m, y_m),
            "Measured, first sector": (measured[0], CHIP_AXIS_M, CHIP_AXIS_M),
            "Simulated, first sector": (simulated[0], CHIP_AXIS_M, CHIP_AXIS_M),
        }
        draw(figure, panels)

    # Neighbouring sectors look alike, so they stay on one side of the split.
    groups = np.arange(len(measured)) // GROUP_SECTORS
    uncleaned = sector_chips(sf.compress(raw, replica))  # as the twin is
    comparisons = {
        "Real against simulated pings": (measured, simulated, groups, groups),
        "The cleaning alone: real pings with it against without": (measured, uncleaned, groups, groups),
        "Control: even against odd real sectors": (measured[::2], measured[1::2], groups[::2], groups[1::2]),
    }
    for title, (first, second, first_groups, second_groups) in comparisons.items():
        result = sf.score(
            first, second, measured_groups=first_groups, simulated_groups=second_groups, networks=networks, seed=seed
        )
        print(f"\n{title}\n{result}", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds cutout_20k.npz, background_20k.npz and reference_20k.npz")
    parser.add_argument("--networks", help="names with commas between; by default, all that fit the chips")
    parser.add_argument("--seed", type=int, default=0, help="for the twin's amplitudes, the split and training")
    parser.add_argument("--figure", type=Path, help="draw both images, and a chip of each, to this file")
    options = parser.parse_args(arguments)
    if options.seed < 0:
        parser.error("--seed must be 0 or more")
    try:
        run(**vars(options))
    except sf.InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
