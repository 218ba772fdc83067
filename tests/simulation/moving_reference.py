"""A moving sonar's pings, straight from the definitions: float64, one echo at a time, and no tables."""

import numpy as np


def rectangle_gain(transducer, ping, direction, frequencies_hz):
    axis, along = (vector[ping] if vector.ndim == 2 else vector for vector in (transducer.axis, transducer.along))
    if not transducer.pattern.rectangle:
        return 1
    width_m, height_m, speed_m_s, only_hz = transducer.pattern.rectangle
    along = along - axis * (along @ axis)
    along = along / np.linalg.norm(along)
    per_m = (only_hz or frequencies_hz) / speed_m_s
    across, up = direction @ along, direction @ np.cross(along, axis)
    return (direction @ axis > 0) * np.sinc(per_m * width_m * across) * np.sinc(per_m * height_m * up)


def flight(sonar, ping, point_m, sent_s):
    """When the sound that leaves at sent_s arrives, and the steps to the point from each transducer."""
    velocity_m_s, arrival_s = np.broadcast_to(sonar.velocity_m_s, sonar.tx_m.shape)[ping], sent_s
    out_m = point_m - sonar.tx_m[ping] - velocity_m_s * sent_s
    for _ in range(12):
        back_m = point_m - sonar.rx_m[ping] - velocity_m_s * arrival_s
        arrival_s = sent_s + (np.linalg.norm(out_m) + np.linalg.norm(back_m)) / sonar.sound_speed_m_s[ping]
    return arrival_s, out_m, back_m


def moving_sum(sonar, points_m, amplitudes, length=2048):
    """Each sample of the pulse makes its own flight, so the Doppler effect needs no formula."""
    rate_hz, carrier_hz = sonar.sample_rate_hz, sonar.carrier_hz
    frequencies_hz = carrier_hz + (np.fft.fftfreq if carrier_hz else np.fft.rfftfreq)(length, 1 / rate_hz)
    sent_s = np.arange(sonar.pulse.size) / rate_hz
    pulse = sonar.pulse * np.exp(2j * np.pi * carrier_hz * sent_s)
    loss_db_m = sonar.absorption_db_m(frequencies_hz) if callable(sonar.absorption_db_m) else sonar.absorption_db_m
    spectra = np.zeros((sonar.n_pings, frequencies_hz.size), complex)
    for ping, point in np.ndindex(sonar.n_pings, len(points_m)):
        first_s, out_m, back_m = flight(sonar, ping, points_m[point], 0)
        last_s = flight(sonar, ping, points_m[point], sent_s[-1])[0] if sonar.doppler else first_s + sent_s[-1]
        arrivals_s = np.linspace(first_s, last_s, pulse.size) - sonar.start_s
        r_tx, r_rx = np.linalg.norm(out_m), np.linalg.norm(back_m)
        spectra[ping] += (
            np.exp(-2j * np.pi * np.outer(frequencies_hz, arrivals_s))
            @ pulse
            * np.broadcast_to(amplitudes, (sonar.n_pings, len(points_m)))[ping, point]
            * rectangle_gain(sonar.transmitter, ping, out_m / r_tx, frequencies_hz)
            * rectangle_gain(sonar.receiver, ping, back_m / r_rx, frequencies_hz)
            * 10 ** (-loss_db_m * (r_tx + r_rx) / 20)
            / (r_tx * r_rx)
        )
    samples = np.fft.ifft(spectra) if carrier_hz else np.fft.irfft(spectra)
    return samples[:, : sonar.n_samples] * (np.exp(-2j * np.pi * carrier_hz * sonar.start_s) if carrier_hz else 1)
