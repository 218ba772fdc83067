"""Writes a small data set in the published AirSAS layout. It imports nothing from the package, on purpose."""

from pathlib import Path

import h5py
import numpy as np

RATE_HZ, GROUP_DELAY_SAMPLES = 100e3, 23.4
START_HZ, STOP_HZ, PULSE_S, TAPER = 30e3, 10e3, 0.5e-3, 0.2
PLANE_M, STEP_M, TILT_DEG = 0.6032, 0.005, 25.0
POSITION_ERROR_M, TEMPERATURE_ERROR_C, TEMPERATURE_C, HUMIDITY_PERCENT = 1e-4, 0.05, 22.0, 41.0
HOMES_M = np.array(  # the loudspeaker, then microphones 1 to 4
    [[0.25, 0.0, 1.3032], [0.28, 0.0, 1.3432], [0.22, 0.0, 1.3432], [0.28, 0.01, 1.2632], [0.22, 0.01, 1.2632]]
)
_FINE = 8  # echoes are placed on a time grid this much finer than the samples


def speaker_gain(angle_deg, frequency_hz):
    return 0.02 + 0.98 * np.exp(-((angle_deg / 70) ** 2) * frequency_hz / 10e3)


def microphone_gain(angle_deg, frequency_hz):
    return 1 - 0.1 * frequency_hz / 10e3 * np.sin(np.radians(angle_deg) / 2) ** 2


def pulse(rate_hz=RATE_HZ):
    t = np.arange(round(PULSE_S * rate_hz)) / rate_hz
    from_end = np.minimum(t, PULSE_S - 1 / RATE_HZ - t).clip(0) / (PULSE_S - 1 / RATE_HZ)
    window = np.sin(np.pi / 2 * np.minimum(from_end / (TAPER / 2), 1)) ** 2
    return window * np.sin(2 * np.pi * t * (START_HZ + (STOP_HZ - START_HZ) * t / (2 * PULSE_S)))


def write_characterization(root, *, patterns_in_db=False, angles_deg=range(-180, 181, 5)):
    folder = Path(root) / "characterization data"
    folder.mkdir(parents=True, exist_ok=True)
    settings = [
        ("Sample rate (Hz)", f"{RATE_HZ:g}"),
        ("Group delay (samples)", GROUP_DELAY_SAMPLES),
        ("Digitiser", "24-bit delta-sigma"),
        ("Coupling", "AC"),
        ("Input range (V)", 10),
        ("Step (m)", STEP_M),
        ("Waveform", "LFM"),
        ("Start frequency (Hz)", f"{START_HZ:g}"),
        ("Stop frequency (Hz)", f"{STOP_HZ:g}"),
        ("Pulse length (s)", PULSE_S),
        ("Amplitude (V)", 0.7),
        ("Window", "Tukey"),
        ("Window fraction", TAPER),
    ]
    labels = ["Speaker", "Mic 1", "Mic 2", "Mic 3", "Mic 4"]
    tables = {
        "acquistionParams.csv": [("Parameter", "Value"), *settings],
        "sensorCoordinates.csv": [("Sensor", *"xyz"), *((n, *home) for n, home in zip(labels, HOMES_M, strict=True))],
        "notes.csv": [("Note",), ("Written by a test",)],
    }
    for name, gain in (("speakerPattern.csv", speaker_gain), ("micPattern.csv", microphone_gain)):
        tables[name] = [("Angle (deg)", "10 kHz", "20 kHz", "30 kHz")]
        for angle in angles_deg:
            gains = gain(min(abs(angle), 360 - abs(angle)), np.array([10e3, 20e3, 30e3]))
            tables[name].append((angle, *(f"{g:.6f}" for g in (20 * np.log10(gains) if patterns_in_db else gains))))
    for name, rows in tables.items():
        (folder / name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def _leg(sensor_m, points_m, gain):
    """Range, and gain over range, (pings, points)."""
    dx, dy, dz = (points_m[:, axis] - sensor_m[:, axis, None] for axis in range(3))
    range_m = np.sqrt(dx**2 + dy**2 + dz**2)
    cosine = (dy * np.cos(np.radians(TILT_DEG)) - dz * np.sin(np.radians(TILT_DEG))) / range_m
    return range_m, gain(np.degrees(np.arccos(cosine.clip(-1, 1))), 10e3) / range_m


def _echoes(tx_m, rx_m, speed_m_s, points_m, amplitudes, n_samples):
    tx_range_m, tx_gain = _leg(tx_m, points_m, speaker_gain)
    rx_range_m, rx_gain = _leg(rx_m, points_m, microphone_gain)
    sample = (tx_range_m + rx_range_m) / speed_m_s[:, None] * RATE_HZ + GROUP_DELAY_SAMPLES
    n_fine = 2 ** int(np.ceil(np.log2(n_samples + 64))) * _FINE
    fine = np.rint(sample * _FINE).astype(int) + n_fine * np.arange(len(tx_m))[:, None]
    heard = sample < n_samples
    spikes = np.bincount(fine[heard], (amplitudes * tx_gain * rx_gain)[heard], len(tx_m) * n_fine)
    spectrum = np.fft.rfft(spikes.reshape(-1, n_fine)) * np.fft.rfft(pulse(RATE_HZ * _FINE), n_fine)
    return np.fft.irfft(spectrum, n_fine // _FINE)[:, :n_samples] / _FINE


def _image(samples, tx_m, rx_m, speed_m_s, x_m, y_m):
    """The authors' recipe, with their look-up 1 µs early."""
    n = 2 ** int(np.ceil(np.log2(samples.shape[1] + 64)))
    frequency_hz = np.fft.rfftfreq(n, 1 / RATE_HZ)
    spectrum = np.fft.rfft(samples - samples.mean(axis=1, keepdims=True), n) * np.fft.rfft(pulse(), n).conj()
    spectrum *= np.exp(2j * np.pi * frequency_hz * GROUP_DELAY_SAMPLES / RATE_HZ) * (frequency_hz > STOP_HZ - 1e3)
    compressed = np.fft.ifft(spectrum, n * _FINE)[:, : samples.shape[1] * _FINE]
    pixels_m = np.stack([*np.meshgrid(x_m, y_m), np.full((y_m.size, x_m.size), PLANE_M)], axis=-1)
    image = np.zeros(pixels_m.shape[:2], complex)
    for ping, tx, rx, speed in zip(compressed, tx_m, rx_m, speed_m_s, strict=True):
        delay_s = (np.linalg.norm(pixels_m - tx, axis=-1) + np.linalg.norm(pixels_m - rx, axis=-1)) / speed
        index = np.rint((delay_s - 1e-6) * RATE_HZ * _FINE).astype(int)
        in_view = np.abs(pixels_m[..., 0] - tx[0]) < np.tan(np.radians(60)) * (pixels_m[..., 1] - tx[1])
        image += np.where(in_view & (index < ping.size), ping[index.clip(max=ping.size - 1)], 0)
    return image


def _write_scene(path, rng, points_m, amplitudes, *, n_pings, n_samples, transposed, channels, x_m, y_m):
    position_m = STEP_M * np.arange(n_pings) + rng.normal(0, POSITION_ERROR_M, n_pings)
    air_c = TEMPERATURE_C + np.linspace(-0.3, 0.3, n_pings) + rng.normal(0, TEMPERATURE_ERROR_C, n_pings)
    speed_m_s = 331.6 + 0.61 * air_c
    carriage_m = np.outer(position_m, [1, 0, 0])
    fields = {
        "na/position": position_m[None],
        "na/temperature": np.stack([air_c - 0.4, air_c + 0.4]),
        "na/humidity": np.full((1, n_pings), HUMIDITY_PERCENT),
        "na/xVec": x_m[None],
        "na/yVec": y_m[None],
    }
    for channel in channels:
        tx_m, rx_m = HOMES_M[0] + carriage_m, HOMES_M[channel] + carriage_m
        samples = _echoes(tx_m, rx_m, speed_m_s, points_m, amplitudes, n_samples)
        samples += 0.01 + rng.normal(0, 2e-4, samples.shape)  # the digitiser's offset, and noise
        samples[:, 38:88] += 0.2 * pulse()  # the direct path from the loudspeaker
        image = _image(samples, tx_m, rx_m, speed_m_s, x_m, y_m)
        fields |= {f"ch{channel}/ts": samples, f"ch{channel}/img_re": image.real, f"ch{channel}/img_im": image.imag}
    with h5py.File(path, "w") as file:
        for name, values in fields.items():
            file[name] = values.T if transposed else values


def write_data_set(
    root,
    *,
    scenes=2,
    n_pings=301,
    n_samples=1000,
    transposed=False,
    patterns_in_db=False,
    targets_m=((0.8, 0.866), (1.2, 0.866)),
    jitter_m=0.03,
    n_background_points=1500,
    channels=(1,),
    sets=((1, 2), (0, 3)),
    image_shape=(24, 32),
    seed=0,
):
    """Write `scenes` files of each (target, environment) in `sets`, and return the root.

    The loudspeaker starts at x = 0.25 m, 0.7 m above the interface. Targets are points on the interface, within
    `jitter_m` of `targets_m`; environments 3 and 4 add random points. The stored images surround the first target.
    """
    root = Path(root)
    write_characterization(root, patterns_in_db=patterns_in_db)
    (root / "scenes").mkdir(exist_ok=True)
    y_m, x_m = (at + 0.003 * (np.arange(n) - n // 2) for at, n in zip(targets_m[0][::-1], image_shape, strict=True))
    layout = {"n_pings": n_pings, "n_samples": n_samples, "transposed": transposed, "channels": channels}
    far_corner_m = [0.25 + STEP_M * n_pings, max(y for _, y in targets_m) + 0.5]
    for target, environment in sets:
        for number in range(1, scenes + 1):
            rng = np.random.default_rng([seed, target, environment, number])
            n_targets, n_points = len(targets_m) * (target > 0), n_background_points * (environment > 2)
            spheres_m = np.array(targets_m)[:n_targets] + rng.uniform(-jitter_m, jitter_m, (n_targets, 2))
            places_m = np.vstack([spheres_m, rng.uniform([0.25, 0.3], far_corner_m, (n_points, 2))])
            points_m = np.column_stack([places_m, np.full(len(places_m), PLANE_M)])
            amplitudes = np.concatenate([np.full(n_targets, 0.025), rng.normal(0, 0.002, n_points)])
            path = root / "scenes" / f"t{target}e{environment}_{number:02}.h5"
            _write_scene(path, rng, points_m, amplitudes, x_m=x_m, y_m=y_m, **layout)
    return root
