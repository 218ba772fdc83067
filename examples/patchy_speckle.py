"""A small simulator for `sasfid fit` to drive: python patchy_speckle.py BLUR_PX PATCHES_DB SEED FOLDER."""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

blur_px, patches_db, seed, folder = float(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])
rng = np.random.default_rng(seed)
for scene in range(12):
    real, imaginary, white = rng.normal(size=(3, 4, 96, 96))
    patches = gaussian_filter(white, 5, mode="wrap", axes=(1, 2))
    echoes = 10 ** (patches_db * patches / patches.std() / 20) * (real + 1j * imaginary)
    np.save(folder / f"scene{scene}.npy", gaussian_filter(echoes, blur_px, mode="wrap", axes=(1, 2)))
