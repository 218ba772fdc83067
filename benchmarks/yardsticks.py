"""What the speed goals are ratios to: the plain references in this folder, or those of another file."""

import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks import backgrounds, beamforming, training
from sas_fidelity.classifier.architecture import NETWORKS, Architecture
from sas_fidelity.classifier.devices import one_torch_thread
from sas_fidelity.classifier.network import build_network

_SCENES, _SETS = 32, 8
_DENSITIES = (32, 64, 128, 256, 512, 512)  # the sweep, and the stand-in


@dataclass(frozen=True)
class Yardsticks:
    """CPU seconds on one thread, each measured once."""

    image_s: Callable[[], float]
    background_s: Callable[[int], float]  # at a density
    sample_s: Callable[[Architecture], float]

    def study_s(self, steps: Mapping[str, int]) -> float:
        """The paper's study, given each network's steps in all; no files, scoring, figures or tracking."""
        samples = {name: count * training.SCHEDULE.batch_size for name, count in steps.items()}
        return (
            sum(count * self.sample_s(NETWORKS[name]) for name, count in samples.items())
            + _SCENES * self.background_s(512) * sum((density / 512) ** 2 for density in _DENSITIES)
            + _SETS * _SCENES * self.image_s() / 2  # the chips need half of each image
        )


def load_yardsticks(path: Path | None) -> Yardsticks:
    """A file must define beamform_seconds(), background_seconds(density) and training_seconds_per_sample(module)."""
    if path is None:
        ours = beamforming.reference_seconds, backgrounds.reference_seconds, training.reference_seconds_per_sample
        return Yardsticks(*map(cache, ours))
    theirs = runpy.run_path(str(path))

    def sample_s(architecture: Architecture) -> float:
        with one_torch_thread():
            return theirs["training_seconds_per_sample"](build_network(architecture))

    return Yardsticks(*map(cache, (theirs["beamform_seconds"], theirs["background_seconds"], sample_s)))
