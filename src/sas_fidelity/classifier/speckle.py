"""A classifier with no network: logistic regression on each chip's statistics."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from sas_fidelity.classifier.pools import Pools
from sas_fidelity.core.checks import Array

_SPARSENESS = 0.4


def speckle_scores(statistics: Sequence[Array], pools: Pools) -> Array:
    """The logits (test chips,) of a regression that saw the training pool alone."""

    def of(crops: Array) -> Array:
        return np.array([statistics[label][chip] for label, chip in crops[:, :2]])

    return logistic_scores(of(pools.training), pools.training[:, 0], of(pools.test))


def logistic_scores(training: Array, labels: Array, test: Array) -> Array:
    """Minimise Σ c log(1 + exp(∓(w·x + b))) + |w|² / 2 + λ |w|₁ over standardised x (chips, features).

    c balances the classes. A subtle fault shows in few statistics, so λ = 0.4 √chips drops those whose pull is within
    chance. scikit-learn gives the same, but takes longer to import than a small study takes to train.
    """
    mean, spread = training.mean(0), np.where(training.std(0) > 1e-12, training.std(0), 1)
    training, test = (np.column_stack([(x - mean) / spread, np.ones(len(x))]) for x in (training, test))
    signed, shares = training * (2 * labels - 1)[:, None], labels.size / (2 * np.bincount(labels)[labels])
    decay = np.append(np.ones(len(mean)), 0)
    tolls = np.tile(_SPARSENESS * np.sqrt(labels.size) * decay, 2)

    def loss_and_gradient(parts: Array) -> tuple[float, Array]:
        """w is one positive part less another, so that |w|₁ is smooth within the bounds."""
        weights = np.subtract(*parts.reshape(2, -1))
        margins = signed @ weights
        loss = shares @ np.logaddexp(0, -margins) + decay @ weights**2 / 2 + tolls @ parts
        slope = decay * weights - (shares * special.expit(-margins)) @ signed
        return loss, np.concatenate([slope, -slope]) + tolls

    found = optimize.minimize(loss_and_gradient, np.zeros(tolls.size), jac=True, bounds=optimize.Bounds(0, np.inf))
    return np.asarray(test @ np.subtract(*found.x.reshape(2, -1)))
