"""A quick simulator of patchy speckle. As a program: patches.py PARAMETERS.json SEED OUT."""

import json
import sys
from pathlib import Path

import numpy as np

SIDE = 32
TRUE = {"blur_px": 1.0, "patches_db": 3.0}
RANGES = {"blur_px": (0.5, 2.5), "patches_db": (0, 8)}
_SQUARED = np.add.outer(*[np.fft.fftfreq(SIDE) ** 2] * 2)


def _blurred(chips, px):
    return np.fft.ifft2(np.fft.fft2(chips) * np.exp(-2 * np.pi**2 * px**2 * _SQUARED))


def draw(seed, scenes=8, blur_px=1.0, patches_db=3.0, variety=0.05, stripes_db=0.0):
    """Four chips a scene, and their scenes."""
    rng = np.random.default_rng(seed)
    real, imaginary, patches = rng.normal(size=(3, scenes, 4, SIDE, SIDE))
    patches = _blurred(patches, 3).real
    level_db = patches_db * patches / patches.std() + stripes_db * np.sin(np.arange(SIDE) * np.pi / 4)
    own_px = blur_px * np.exp(variety * rng.normal(size=(scenes, 1, 1, 1)))
    chips = _blurred(10 ** (level_db / 20) * (real + 1j * imaginary), own_px)
    return chips.reshape(-1, SIDE, SIDE).astype(np.complex64), np.repeat(np.arange(scenes), 4)


def simulate(values, seed):
    return draw(seed, **values)


def write(folder, chips, scenes):
    Path(folder).mkdir(exist_ok=True)
    for scene in np.unique(scenes):
        np.save(Path(folder, f"scene{scene}.npy"), chips[scenes == scene])


if __name__ == "__main__":
    write(sys.argv[3], *simulate(json.loads(Path(sys.argv[1]).read_text()), int(sys.argv[2])))
