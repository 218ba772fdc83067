import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sas_fidelity.classifier.speckle import logistic_scores


@pytest.mark.parametrize("gap", [0, 1, 20])
def test_the_regression_is_scikit_learns(gap):
    rng, labels = np.random.default_rng(gap), np.repeat([0, 1], [70, 30])
    training, test = rng.normal(size=(2, 100, 5)) * [1, 10, 0.1, 1, 0] + gap * np.outer(labels, [1, 5, 0, 0, 0])
    penalty = {"C": 1 / 5, "l1_ratio": 4 / 5, "solver": "saga"}  # |w|² / 2 + 4 |w|₁
    if getattr(LogisticRegression(), "penalty", None) == "l2":  # until scikit-learn 1.8
        penalty["penalty"] = "elasticnet"
    model = make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced", tol=1e-9, max_iter=10**5, **penalty)
    )
    expected = model.fit(training, labels).decision_function(test)
    assert logistic_scores(training, labels, test) == pytest.approx(expected, abs=2e-3)
