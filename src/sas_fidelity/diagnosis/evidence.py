"""Where a network finds its evidence.

A network ends in a global average and one dense output, so logit = mean over positions p of (w · features(p) + b).
Each position's term is therefore exact, and belongs at the centre of the square of pixels that it sees.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import torch
from torch import nn

from sas_fidelity.classifier.architecture import MAX_PARAMETERS, crop_shape
from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.devices import one_torch_thread
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import printable
from sas_fidelity.diagnosis.clues import Evidence, Example, Extent, Raster
from sas_fidelity.diagnosis.sampling import sample_scenes
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.runtime.parallel import parallel_map

EXAMPLES = 2  # of each kind, on each side
_AS_GOOD_AUC = 0.02


def receptive_field(network: nn.Sequential) -> tuple[int, int]:
    """The side of the square that one position of the last map sees, and the step between positions, in pixels."""
    side_px = step_px = 1
    for layer in network[:-3]:
        if isinstance(layer, nn.Conv2d | nn.AvgPool2d):
            kernel, stride = (int(np.max(size)) for size in (layer.kernel_size, layer.stride))
            side_px, step_px = side_px + (kernel - 1) * step_px, step_px * stride
    return side_px, step_px


def evidence_map(network: nn.Sequential, zeta: Array) -> tuple[Array, Extent]:
    """The terms (rows, columns) whose mean is the logit of a chip's centre crop, and where they lie in the chip."""
    rows, columns = crop_shape(zeta.shape)
    top, left = (zeta.shape[0] - rows) // 2, (zeta.shape[1] - columns) // 2
    with torch.inference_mode():
        features = torch.from_numpy(zeta[None, None, top : top + rows, left : left + columns])
        *body, _, _, dense = network
        for layer in body:
            features = layer(features)
        terms = dense(features[0].permute(1, 2, 0))[..., 0].numpy()
    side_px, step_px = receptive_field(network)
    x, y = (corner + (side_px - step_px) / 2 - 0.5 for corner in (left, top))
    return terms, (x, x + step_px * terms.shape[1], y, y + step_px * terms.shape[0])


def mappable(records: Sequence[RunRecord]) -> dict[str, float]:
    """The AUC of each network with evidence to show: not a failed or leaking one, nor ResNet-18, which sees it all."""
    runs = [record.run for record in records if record.run.parameters <= MAX_PARAMETERS]
    return {run.network: run.auc for run in runs if run.auc is not None and run.alpha is not None}


def sharpest_of_the_best(aucs: Mapping[str, float], networks: Mapping[str, nn.Sequential]) -> str:
    """Of the networks nearly as good as the best, the one that places its evidence most finely."""
    good = [name for name, auc in aucs.items() if auc >= max(aucs.values()) - _AS_GOOD_AUC]
    return min(good, key=lambda name: receptive_field(networks[name]))


def find_evidence(name: str, network: nn.Sequential, comparison: Comparison, is_test: Sequence[Array]) -> Evidence:
    """The mean maps of the measured and the simulated test chips, and each side's most and least real chips."""
    tested, shape = list(map(np.flatnonzero, is_test)), comparison.sides[0].values.shape[1:]
    chosen = [own[sample_scenes(scenes[own], shape)] for own, scenes in zip(tested, comparison.scenes, strict=True)]

    def mapped(side: int, index: int) -> tuple[Array, Array, Extent]:
        zeta = np.ascontiguousarray(comparison.zeta_of(side, slice(index, index + 1))[0])
        return zeta, *evidence_map(network, zeta)

    def survey(side: int) -> tuple[Array, Array, Array, Array]:
        """Mean ζ, mean map, logits and each map's median. No map is kept, so memory is that of one chip."""
        zeta_sum, map_sum, numbers = np.zeros(()), np.zeros(()), []
        for index in chosen[side]:
            zeta, terms, _ = mapped(side, index)
            zeta_sum, map_sum = zeta_sum + zeta, map_sum + terms
            numbers.append((terms.mean(), np.median(terms)))
        logits, medians = np.transpose(numbers)
        return zeta_sum / len(numbers), map_sum / len(numbers), logits, medians

    with one_torch_thread():
        mean_zeta, mean_maps, logits, medians = zip(*parallel_map(survey, [0, 1]), strict=True)
        typical = np.mean([np.median(own) for own in medians])
        rows, columns = mean_zeta[0].shape
        whole = (-0.5, columns - 0.5, -0.5, rows - 0.5)
        examples = []
        labels: tuple[Literal["measured", "simulated"], ...] = ("measured", "simulated")
        for side, (label, own) in enumerate(zip(labels, logits, strict=True)):
            order = own.argsort(kind="stable")
            for rank, place in enumerate([*order[:EXAMPLES], *order[-EXAMPLES:]]):
                index = chosen[side][place]
                zeta, terms, extent = mapped(side, index)
                examples.append(
                    Example(
                        side=label,
                        looks="most real" if rank < EXAMPLES else "least real",
                        index=index,
                        name=printable(comparison.names[side][index]),
                        scene=printable(comparison.scenes[side][index]),
                        logit=own[place],
                        zeta=Raster.of(zeta, whole),
                        evidence=Raster.of(terms - typical, extent),
                    )
                )
    counts = len(logits[0]), len(logits[1])
    return Evidence(
        network=name,
        auc=pool_auc(np.concatenate(logits), np.repeat([0, 1], counts)),
        test_chips=counts,
        field_px=receptive_field(network)[0],
        mean_zeta=(Raster.of(mean_zeta[0], whole), Raster.of(mean_zeta[1], whole)),
        gap=Raster.of(mean_maps[1] - mean_maps[0], extent),
        examples=examples,
    )
