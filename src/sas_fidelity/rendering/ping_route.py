"""The image of a tile from its pings, for any track: the direct sum, the matched filter and delay-and-sum."""

from dataclasses import replace

import numpy as np
from scipy import fft
from scipy.interpolate import make_interp_spline

from sas_fidelity.core.checks import Array
from sas_fidelity.core.pings import Pings
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.imaging.beamforming import beamform
from sas_fidelity.imaging.compression import compress
from sas_fidelity.rendering.aperture import Aperture
from sas_fidelity.rendering.tiles import Tile
from sas_fidelity.simulation.paths import phasor
from sas_fidelity.simulation.scatterers import Span, looks_aside
from sas_fidelity.simulation.scene import Drawing

_MARGIN_CELLS = 24
_SPARE_SAMPLES = 64  # at each end of the gate, for the equaliser to ring in
_LEAST_PEAK = 0.25  # of that amid the track; where less of the aperture is left, the image fades
_NODES_PER_APERTURE = 8


def ping_image(aperture: Aperture, drawing: Drawing, x_m: Array, y_m: Array) -> Array:
    """(y, x), in which a point of amplitude A has the peak A."""
    sonar = aperture.sonar
    if aperture.is_straight:
        return _straight_image(Tile(aperture, x_m, y_m), drawing)
    # Far enough for layover and for the relief's shadows, from whichever side the sound comes.
    (low_m, high_m), (trough_m, crest_m), altitude_m = drawing.span_m, drawing.seabed.span_m, sonar.tx_m[:, 2].min()
    part = sonar.at(sonar.seeing(x_m, y_m)) if looks_aside(sonar) else sonar
    away_m = np.linalg.norm(part.tx_m[:, :2] - [x_m.mean(), y_m.mean()], axis=1)
    reach_m = np.sqrt(away_m.min() ** 2 + 2 * altitude_m * max(high_m, -low_m)) - away_m.min()
    reach_m += away_m.max() * (crest_m - trough_m) / (altitude_m - trough_m) + _MARGIN_CELLS * max(drawing.steps_m)
    rectangle_m = [(at_m.min() - reach_m, at_m.max() + reach_m) for at_m in (x_m, y_m)]
    pings = _compressed(aperture, drawing, part, *rectangle_m)
    image = beamform(pings, x_m, y_m, 0.0, sonar.field_of_view_deg if looks_aside(sonar) else None)
    return np.asarray(image / _peaks(aperture, part, x_m, y_m), np.complex64)


def _straight_image(tile: Tile, drawing: Drawing) -> Array:
    """Delay-and-sum has no window over the squints, so that is applied to its spectrum."""
    aperture, sonar, (start_m, near_m) = tile.aperture, drawing.sonar, tile.origin_m
    aside_m = (near_m + tile.period_m[1]) * aperture.most_squint * 1.2
    part = sonar.at(np.abs(aperture.centres_m[:, 0] - tile.x_m.mean()) < aside_m + tile.period_m[0] / 2)
    pings = _compressed(aperture, drawing, part, *tile.rectangle_m(drawing))

    # The beamformer's own field of view ends abruptly, so it is set wide of the window, and the columns sample it all.
    apart_m = np.abs(sonar.tx_m[:, 0] - sonar.rx_m[:, 0]).max() / 2
    widest = 2 * aperture.most_squint + apart_m / near_m
    tangent = widest * tile.slant_m.min() / (tile.y_m.min() - aperture.line_m[0])
    n_columns = len(tile.columns) * (1 + (tangent + apart_m / near_m) / aperture.most_squint) / 2
    cells = fft.next_fast_len(int(n_columns) + 2), fft.next_fast_len(int(1.3 * len(tile.rows)))
    along, down = (np.arange(count) / count for count in cells)
    rows_m = aperture.ground_m(near_m + tile.period_m[1] * down)
    summed = beamform(pings, start_m + tile.period_m[0] * along, rows_m, 0.0, 2 * np.degrees(np.arctan(tangent)))
    series = fft.fft2(summed * phasor(down * tile.middle_row)[:, None], norm="forward")
    spectrum = series[(tile.rows - tile.middle_row)[:, None], tile.columns] * aperture.fan_window(tile.squints)
    spectrum *= aperture.errors(tile.squints, tile.wavenumbers, drawing.streams)
    return np.asarray(tile.image(spectrum) / _peaks(aperture, part, tile.x_m, tile.y_m), np.complex64)


def _peaks(aperture: Aperture, part: Sonar, x_m: Array, y_m: Array) -> Array:
    """(y, x): the peak of a unit point in the sum of these pings, which falls off toward the ends of the track."""
    sonar = aperture.sonar
    aperture_m = np.radians(sonar.field_of_view_deg) * aperture.slant_m(y_m).min()
    nodes_m = np.linspace(x_m.min(), x_m.max() + 1e-6, 2 + int(_NODES_PER_APERTURE * np.ptp(x_m) / aperture_m))
    peaks = np.column_stack([aperture.levels(part, node_m, y_m)[0] for node_m in nodes_m])
    peaks = make_interp_spline(nodes_m, peaks, k=1, axis=1)(x_m)
    if looks_aside(sonar):
        middle_m = np.median(sonar.tx_m[:, 0])
        amid, _ = aperture.levels(sonar.at(sonar.seeing(middle_m, y_m)), middle_m, y_m)
        peaks = np.maximum(peaks, _LEAST_PEAK * amid[:, None])
    return np.asarray(peaks)


def _compressed(aperture: Aperture, drawing: Drawing, part: Sonar, x_m: Span, y_m: Span) -> Pings:
    """The rectangle's pings, in a gate that holds all its echoes, compressed to the band's window."""
    low_m, high_m = np.transpose([x_m, y_m, drawing.span_m])
    places_m = np.concatenate([part.tx_m, part.rx_m])
    nearest_m = np.linalg.norm(np.clip(places_m, low_m, high_m) - places_m, axis=1).min()
    farthest_m = np.linalg.norm(np.maximum(places_m - low_m, high_m - places_m), axis=1).max()
    first, last = (int(2 * at_m / aperture.speed_m_s * part.sample_rate_hz) for at_m in (nearest_m, farthest_m))
    first, stop = max(first - _SPARE_SAMPLES, 0), last + part.pulse.size + _SPARE_SAMPLES
    pings = drawing.pings(replace(part, start_s=first / part.sample_rate_hz, n_samples=stop - first), x_m, y_m)

    length = 2 * fft.next_fast_len(stop - first)
    forward, inverse = (fft.fft, fft.ifft) if part.carrier_hz else (fft.rfft, fft.irfft)
    samples = inverse(forward(pings.samples, length) * aperture.equaliser(*part.spectrum(length)))[:, : stop - first]
    return compress(replace(pings, samples=samples), part.pulse, doppler=part.doppler)
