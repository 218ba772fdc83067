"""A classifier with no network: logistic regression on each chip's speckle statistics."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from sas_fidelity.classifier.pools import Pools
from sas_fidelity.core.checks import Array

_LAGS_PX = (1, 2, 4)
_BLOCKS = 4  # on a side


def speckle_statistics(zeta: Array) -> Array:
    """Of one chip (y, x), with intensity I:

    - ζ's mean and deviation, and the deviation of its block means;
    - the log scintillation index, var I / (mean I)², of the chip and of a block, where large patches do not count;
    - the log of the mean and the peak of I at the centre, where a target would lie, over the chip's mean;
    - the mean square step of ζ at each lag along y and along x, over its variance.
    """
    intensity, variance = np.exp(np.float32(2 * np.log(10)) * zeta), max(zeta.var(), 1e-12)
    y, x = (3 * side // 8 for side in zeta.shape)
    centre = intensity[y : len(zeta) - y, x : zeta.shape[1] - x] / intensity.mean()
    steps = [np.square(view[lag:] - view[:-lag]).sum() / view.size for lag in _LAGS_PX for view in (zeta, zeta.T)]
    return np.concatenate(
        [
            [zeta.mean(), variance**0.5, _blocks(zeta).mean(1).std()],
            [_log_scintillation(intensity.reshape(1, -1)), _log_scintillation(_blocks(intensity))],
            np.log([centre.mean(), centre.max()]),
            np.divide(steps, variance),
        ]
    )


def _blocks(chip: Array) -> Array:
    """(blocks, pixels), less the edge that fills no block."""
    rows, columns = (max(side // _BLOCKS, 1) for side in chip.shape)
    whole = chip[: len(chip) // rows * rows, : chip.shape[1] // columns * columns]
    return whole.reshape(-1, rows, whole.shape[1] // columns, columns).swapaxes(1, 2).reshape(-1, rows * columns)


def _log_scintillation(intensities: Array) -> float:
    """The mean over the rows of (blocks, pixels)."""
    return float(np.log(intensities.var(1) / intensities.mean(1) ** 2 + 1e-6).mean())


def chip_statistics(zeta: Sequence[Array]) -> list[Array]:
    """(chips, features) for each side's ζ (chips, y, x)."""
    return [np.array(list(map(speckle_statistics, chips)), float) for chips in zeta]


def speckle_scores(statistics: Sequence[Array], pools: Pools) -> Array:
    """The logits (test chips,) of a regression that saw the training pool alone."""

    def of(crops: Array) -> Array:
        return np.array([statistics[label][chip] for label, chip in crops[:, :2]])

    return logistic_scores(of(pools.training), pools.training[:, 0], of(pools.test))


def logistic_scores(training: Array, labels: Array, test: Array) -> Array:
    """Minimise Σ c log(1 + exp(∓(w·x + b))) + |w|² / 2 over standardised x (chips, features); c balances the classes.

    scikit-learn gives the same, but takes longer to import than a small study takes to train.
    """
    mean, spread = training.mean(0), np.where(training.std(0) > 1e-12, training.std(0), 1)
    training, test = (np.column_stack([(x - mean) / spread, np.ones(len(x))]) for x in (training, test))
    signed, shares = training * (2 * labels - 1)[:, None], labels.size / (2 * np.bincount(labels)[labels])
    decay = np.append(np.ones(len(mean)), 0)

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        margins = signed @ weights
        loss = shares @ np.logaddexp(0, -margins) + decay @ weights**2 / 2
        return loss, decay * weights - (shares * special.expit(-margins)) @ signed

    return test @ optimize.minimize(loss_and_gradient, np.zeros(len(decay)), jac=True, method="L-BFGS-B").x
