"""Small labelled chips: speckle with a bright bar, whose angle is the class."""

import numpy as np

from sas_fidelity.core.chip_set import ChipSet

NAMES = ("flat", "slanted", "upright")
QUICK = {"folds": 2, "repeats": 2, "measured_percent": (), "schedule": {"max_steps": 100}}
_Y, _X = np.indices((24, 24)) - 12
_OFF_THE_BAR = {"flat": _Y, "slanted": (_Y - _X) / 1.4, "upright": _X, "bare": np.full_like(_X, 9)}


def bars(seed, names=NAMES * 2, drawn_as=None, scenes=12):
    """Each scene has a chip for each of `names`. A class in `drawn_as` looks like another."""
    labels = np.tile(names, scenes)
    is_bar = [abs(_OFF_THE_BAR[(drawn_as or {}).get(label, label).lower()]) < 2 for label in labels]
    values = np.random.default_rng(seed).rayleigh(np.where(is_bar, 6, 1))
    return ChipSet(values, np.repeat([f"{seed}-{scene:02}" for scene in range(scenes)], len(names)), labels=labels)
