"""Rigid bodies on a flat interface, by the Kirchhoff approximation."""

from typing import NamedTuple

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.transducers import Transducer
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.paths import MIRROR

OPEN_M = 1e9  # the clearance where nothing is in the way


class Facets(NamedTuple):
    """A body's surface about its own origin on z = 0, in C-ordered arrays of 32 bits.

    Shadows are those of upright walls of one height. clearance_m[columns[j]] is the level distance from facet j to the
    next wall, in even bins of the sine of the bearing from its normal, anticlockwise from -1 to 1.
    """

    centres_m: Array  # (3, facets)
    normals: Array  # (3, facets), outward
    areas_m2: Array  # (facets,)
    columns: Array  # (facets,)
    clearance_m: Array  # (columns, bins)
    height_m: float


def facet_echoes(
    facets: Facets, sonar: Sonar, places_m: Array, headings_deg: Array, reflection: float, most_bounces: int
) -> Array:
    """Samples (pings, time) from copies of a body at places_m (bodies, 2), turned from +x toward +y by their headings.

    A facet of area S that both transducers see is a point of amplitude (i f / 2c) S (cos θ_in + cos θ_out), with the
    angles from its normal. A bounce mirrors a transducer in z = 0, and multiplies by the reflection coefficient.
    """
    # numba is slow to import, and checking a letter's parameters needs none of it.
    from sas_fidelity.simulation.echo_kernels import add_facet_echoes
    from sas_fidelity.simulation.recorder import Recorder

    recorder, tx, rx = Recorder(sonar), sonar.transmitter, sonar.receiver
    images = np.arange(2 if most_bounces else 1)
    bounces = np.add.outer(images, images)
    strengths = np.where(bounces <= most_bounces, reflection**bounces, 0).astype(np.float32)
    frequencies_hz = recorder.frequencies_hz
    responses = 0.5j * frequencies_hz * tx.by_frequency(frequencies_hz)[:, None] * rx.by_frequency(frequencies_hz)
    responses = responses.astype(np.complex64)
    views = [
        (_seen_from(*pose, tx, sonar.tx_m), _seen_from(*pose, rx, sonar.rx_m))
        for pose in zip(places_m, headings_deg, strict=True)
    ]

    def record(pings: slice) -> Array:
        grids = np.array([[recorder.grid(pings)] * len(rx.by_angle)] * len(tx.by_angle))
        for (tx_m, tx_axes), (rx_m, rx_axes) in views:
            seen_tx, seen_rx = (tx_m[pings], tx_axes[pings], tx.by_angle), (rx_m[pings], rx_axes[pings], rx.by_angle)
            add_facet_echoes(grids, *recorder.timing(pings), tuple(facets), seen_tx, seen_rx, strengths)
        terms = [recorder.samples(grids[term], pings, responses[term]) for term in np.ndindex(grids.shape[:2])]
        return np.asarray(sum(terms) / sonar.sound_speed_m_s[pings, None], np.float32)

    return np.concatenate(parallel_map(record, recorder.blocks()))


def _seen_from(origin_m: Array, heading_deg: float, transducer: Transducer, places_m: Array) -> tuple[Array, Array]:
    """A transducer's places and axes (pings, 2, 3) in a body's own frame: as it is, and mirrored."""
    cosine, sine = np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))
    turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
    own_m, axes = (
        np.stack([vectors @ turn, vectors @ turn * MIRROR], axis=1).astype(np.float32, order="C")
        for vectors in (places_m - [*origin_m, 0], np.broadcast_to(transducer.axis, places_m.shape))
    )
    return own_m, axes
