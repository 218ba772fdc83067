"""Chips of the public MSTAR radar set: a text header, then each pixel's magnitude, then each pixel's phase."""

import re
from pathlib import Path

import numpy as np

from sas_fidelity.chip_files.formats.stored import Blocks, Stack, Stored
from sas_fidelity.core.errors import InputError


def probe_mstar(path: Path, variable: str | None, axes: str | None) -> Stored:
    with path.open("rb") as file:
        header = dict(re.findall(r"(\w+)= *(\S+)", file.read(4096).decode("latin-1").partition("[Endof")[0]))
    shape = int(header["NumberOfRows"]), int(header["NumberOfColumns"])
    start = int(header["PhoenixHeaderLength"]) + int(header["native_header_length"])
    if path.stat().st_size != start + 8 * shape[0] * shape[1]:
        raise InputError("is truncated, or is one of MSTAR's whole scenes; only its chips are read")

    def blocks() -> Blocks:
        magnitude, phase_rad = np.fromfile(path, ">f4", offset=start).reshape(2, *shape)
        yield 0, (), magnitude * np.exp(1j * phase_rad)

    pixel_m = np.array([float(header["RangePixelSpacing"]), float(header["CrossRangePixelSpacing"])])
    return Stored(path, ".mstar", [Stack(shape, "yx", np.dtype(np.complex64), pixel_m=pixel_m)], blocks)
