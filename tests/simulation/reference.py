"""The point model written straight from its equation: float64, one ping and one frequency grid at a time."""

import numpy as np
from scipy.special import eval_legendre, spherical_jn, spherical_yn


def directivity(transducer, ping, steps_m, frequencies_hz):
    pattern = transducer.pattern
    axis = transducer.axis[ping] if transducer.axis.ndim == 2 else transducer.axis
    angles_deg = np.degrees(np.arccos(np.clip(steps_m @ axis / np.linalg.norm(steps_m, axis=1), -1, 1)))
    by_angle = np.array([np.interp(angles_deg, pattern.angles_deg, row) for row in pattern.gain])
    return np.array([np.interp(frequencies_hz, pattern.frequencies_hz, column) for column in by_angle.T])


def echo_spectra(sonar, ping, out_m, back_m, frequencies_hz):
    """(paths, frequencies) for unit points at the ends of the steps out_m and back_m (paths, 3)."""
    r_tx, r_rx = np.linalg.norm(out_m, axis=1)[:, None], np.linalg.norm(back_m, axis=1)[:, None]
    return (
        directivity(sonar.transmitter, ping, out_m, frequencies_hz)
        * directivity(sonar.receiver, ping, back_m, frequencies_hz)
        * 10 ** (-sonar.absorption_db_m(frequencies_hz) * (r_tx + r_rx) / 20)
        * np.exp(-2j * np.pi * frequencies_hz * (r_tx + r_rx) / sonar.sound_speed_m_s[ping])
        / (r_tx * r_rx)
    )


def direct_sum(sonar, points_m, amplitudes, lambert=False, pings=None, length=4096):
    frequencies_hz = np.fft.rfftfreq(length, 1 / sonar.sample_rate_hz)
    samples = []
    for ping in range(sonar.n_pings) if pings is None else pings:
        out_m, back_m = points_m - sonar.tx_m[ping], points_m - sonar.rx_m[ping]
        sines = out_m[:, 2] * back_m[:, 2] / np.linalg.norm(out_m, axis=1) / np.linalg.norm(back_m, axis=1)
        weights = amplitudes * np.sqrt(sines) if lambert else amplitudes
        spectrum = weights @ echo_spectra(sonar, ping, out_m, back_m, frequencies_hz)
        samples.append(np.fft.irfft(spectrum * np.fft.rfft(sonar.pulse, length))[: sonar.n_samples])
    return np.array(samples)


def form_function(ka, angles_rad):
    """(angles, ka), from SciPy's Bessel functions."""
    n = np.arange(int(1.2 * ka.max()) + 25)[:, None]
    with np.errstate(all="ignore"):
        regular, singular = spherical_jn(n, ka, derivative=True), spherical_yn(n, ka, derivative=True)
        modes = np.nan_to_num(2j / ka * (2 * n + 1) * regular / (regular + 1j * singular))
    return eval_legendre(n, np.cos(angles_rad)).T @ modes


def sphere_sum(sonar, centres_m, radius_m, reflection, bounces, length=2048):
    """`bounces` lists the paths as (out, back). A bounce mirrors the transducer here, and the sphere in the product."""
    frequencies_hz = np.fft.rfftfreq(length, 1 / sonar.sample_rate_hz)
    flips = np.array([[1, 1, 1], [1, 1, -1]])
    centres_m, paths = np.repeat(centres_m, len(bounces), axis=0), np.tile(bounces, (len(centres_m), 1))
    out_flips, back_flips = flips[paths[:, 0]], flips[paths[:, 1]]
    samples = []
    for ping, speed_m_s in enumerate(sonar.sound_speed_m_s):
        arriving_m = centres_m - sonar.tx_m[ping] * out_flips
        leaving_m = sonar.rx_m[ping] * back_flips - centres_m
        angles_rad = np.arctan2(
            np.linalg.norm(np.cross(arriving_m, leaving_m), axis=1), (arriving_m * leaving_m).sum(1)
        )
        form = form_function(2 * np.pi * frequencies_hz * radius_m / speed_m_s, angles_rad)
        echoes = echo_spectra(sonar, ping, arriving_m * out_flips, -leaving_m * back_flips, frequencies_hz)
        spectrum = radius_m / 2 * reflection ** paths.sum(axis=1) @ (form.conj() * echoes)
        samples.append(np.fft.irfft(spectrum * np.fft.rfft(sonar.pulse, length))[: sonar.n_samples])
    return np.array(samples)


def lambert_reference(sonar, strips, **options):
    x_m, y_m, amplitudes = map(np.concatenate, zip(*strips, strict=True))
    return direct_sum(sonar, np.column_stack([x_m, y_m, 0 * x_m]), amplitudes, lambert=True, **options)
