"""What targets hide of a rough interface from each ping of a straight track. Its echo is taken from the whole's."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.runtime.compiling import cached_njit
from sas_fidelity.simulation.points import point_sum
from sas_fidelity.simulation.seabed.interface import Points
from sas_fidelity.simulation.sight import RAYS, Screen

_BATCH_STRIPS = 16
_RUN_PINGS = 16  # summed in one call; they hide nearly the same points
_LIFT_M = 2e-5  # of a ray's start, off the faces that rest on the interface


class _Sight:
    """From the places (pings, 3) of one transducer. Each point sends them a fan of as many rays as there are pings."""

    def __init__(self, places_m: Array, solids_m: Array) -> None:
        self._line_m, self._last_m = places_m[:, 1:].mean(axis=0), places_m[:, 0].max()
        self._back_m = self._last_m - places_m[:, 0]
        corners_m = solids_m.reshape(-1, 3)
        nearest_m = self._ranges_m(corners_m).min()
        self._n_words = -(-len(places_m) // RAYS)
        self._width = 1.001 * max(self._back_m.max(), 1e-6) / nearest_m
        most_squint = np.ptp(np.concatenate([corners_m[:, 0], places_m[:, 0]])) / nearest_m + self._width
        self._screen = Screen(solids_m, self._line_m, most_squint)

    def _ranges_m(self, points_m: Array) -> Array:
        return np.asarray(np.linalg.norm(points_m[:, 1:] - self._line_m, axis=1))

    def _fan(self, points_m: Array, first: float, width: float, blur: float = 0.0) -> Array:
        squints = (points_m[:, 0] - self._last_m) / self._ranges_m(points_m) + first + width / 2
        return self._screen.hidden(points_m, squints, width, blur)

    def ever_hidden(self, points_m: Array) -> Array:
        return np.asarray(self._fan(points_m, 0, self._width, blur=self._width / RAYS) != 0)

    def traced(self, points_m: Array) -> tuple[Array, Array, Array]:
        """For `_mark_hidden`: the words (words, points), each point's rays a metre of track, and the pings' places."""
        step = self._width / self._n_words
        words = np.stack([self._fan(points_m, word * step, step) for word in range(self._n_words)])
        return words, RAYS / step / self._ranges_m(points_m), self._back_m


@cached_njit(nogil=True, error_model="numpy")
def _mark_hidden(hidden: Array, words: Array, rays_per_m: Array, back_m: Array) -> None:
    """Set hidden (pings, points) where the ray that is nearest to the ping is blocked."""
    for ping in range(len(hidden)):
        for point in range(len(rays_per_m)):
            ray = min(int(back_m[ping] * rays_per_m[point]), RAYS * len(words) - 1)
            hidden[ping, point] |= (words[ray // RAYS, point] >> np.uint64(ray % RAYS)) & np.uint64(1) != 0


class Shadows:
    """Of closed surfaces (triangles, 3, 3). A point is silent for a ping if either of its two legs is blocked."""

    def __init__(self, sonar: Sonar, solids_m: Array) -> None:
        self._sonar, self._sights = sonar, [_Sight(places_m, solids_m) for places_m in (sonar.tx_m, sonar.rx_m)]
        self.hidden_echoes: Array = np.zeros((sonar.n_pings, sonar.n_samples), sonar.sample_type)

    def noting(self, strips: Iterable[Points]) -> Iterator[Points]:
        """The same strips. As they pass, the echoes that the targets hide are added to `hidden_echoes`."""
        remaining = iter(strips)
        while batch := list(islice(remaining, _BATCH_STRIPS)):
            x_m, y_m, amplitudes = map(np.concatenate, zip(*batch, strict=True))
            points_m = np.column_stack([x_m, y_m, np.full(len(x_m), _LIFT_M)])
            behind = np.logical_or(*(sight.ever_hidden(points_m) for sight in self._sights))
            if behind.any():
                self._add(points_m[behind], amplitudes[behind])
            yield from batch

    def _add(self, points_m: Array, amplitudes: Array) -> None:
        traced = [sight.traced(points_m) for sight in self._sights]
        for first in range(0, self._sonar.n_pings, _RUN_PINGS):
            pings = slice(first, first + _RUN_PINGS)
            part = self._sonar.at(pings)
            hidden = np.zeros((part.n_pings, len(points_m)), bool)
            for words, rays_per_m, back_m in traced:
                _mark_hidden(hidden, words, rays_per_m, back_m[pings])
            some = np.flatnonzero(hidden.any(axis=0))
            heard = amplitudes[some] * hidden[:, some]
            self.hidden_echoes[pings] += point_sum(part, points_m[some] * [1, 1, 0], heard.__getitem__, lambert=True)
