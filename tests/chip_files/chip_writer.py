"""Speckle, and the ways in which people save it. It imports nothing from the package."""

import h5py
import numpy as np
from scipy.ndimage import gaussian_filter

N_CHIPS, SIDE = 24, 48  # network N takes 47 or more


def speckle(seed, shape=(N_CHIPS, SIDE, SIDE), blur_pixels=(0, 0)):
    """Complex chips in double precision."""
    real, imaginary = gaussian_filter(np.random.default_rng(seed).normal(size=(2, *shape)), (0, 0, *blur_pixels))
    return real + 1j * imaginary


def amplitudes(chips):
    return np.abs(chips).astype(np.float32)


def decibels(chips):
    return 20 * np.log10(amplitudes(chips))


def levels(chips, dtype=np.uint8):
    """The top 40 dB, as a picture shows them."""
    level_db = decibels(chips)
    return np.rint((1 + (level_db - level_db.max()) / 40).clip(0) * np.iinfo(dtype).max).astype(dtype)


def each(folder, chips, name, save):
    """One file a chip; `name` is formatted with its number from 1, and its scene of four chips from 0."""
    for index, chip in enumerate(chips):
        path = folder / name.format(number=index + 1, scene=index // 4)
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path, chip)
    return folder


def npy(path, values):
    with path.open("wb") as file:  # np.save would add a lower-case suffix
        np.save(file, values)
    return path


def hdf5(path, fields, **options):
    with h5py.File(path, "w") as file:
        for name, values in fields.items():
            file.create_dataset(name, data=values, **options)
    return path


def mat73(path, variables):
    """As MATLAB's `save -v7.3`: a header before the HDF5 data, axes reversed, complex as a compound, compressed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            if isinstance(values, list):  # a cell array
                cells = [file.create_dataset(f"#refs#/{i}", data=cell.T).ref for i, cell in enumerate(values)]
                file.create_dataset(name, data=[cells], dtype=h5py.ref_dtype).attrs["MATLAB_class"] = np.bytes_("cell")
                continue
            stored, part = np.ascontiguousarray(np.atleast_2d(values).T), np.asarray(values).real.dtype
            if np.iscomplexobj(values):
                stored = stored.view([("real", part), ("imag", part)])
            matlab_class = {"float64": "double", "float32": "single"}.get(part.name, part.name)
            file.create_dataset(name, data=stored, compression="gzip").attrs["MATLAB_class"] = np.bytes_(matlab_class)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64, HDF5 schema 1.00 .".ljust(124) + b"\x00\x02IM")
    return path


def chips_last(chips):
    """(y, x, chips), as MATLAB users stack them."""
    return np.ascontiguousarray(np.moveaxis(chips, 0, -1))


def cell(chips):
    """As a MATLAB cell array, or an object array."""
    cells = np.empty(len(chips), object)
    for number, chip in enumerate(chips):
        cells[number] = chip
    return cells
