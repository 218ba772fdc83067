"""A check of MAT files older than v7.3: their readers trust the type codes, and a damaged one crashes Python."""

import struct
import zlib
from io import BufferedReader
from pathlib import Path

_MATRIX, _COMPRESSED = 14, 15
_NUMERIC_CLASSES = range(6, 16)
_KNOWN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_PIECE_BYTES = 2**14  # which unpack to 16 MiB at most


def check_tags(path: Path, order: str, *, checksums: bool) -> None:
    """Read the tags of every uncompressed variable and none of its values, and, if asked, the others' checksums."""
    with path.open("rb") as file:
        file.seek(128)
        while file.peek(1):
            code, n_bytes = _tag(file, order)
            end = file.tell() + n_bytes
            if code == _MATRIX:
                _check_matrix(file, order, end)
            elif code == _COMPRESSED and checksums:
                stream = zlib.decompressobj()
                for first in range(0, n_bytes, _PIECE_BYTES):
                    stream.decompress(file.read(min(_PIECE_BYTES, n_bytes - first)))
            file.seek(end)


def _tag(file: BufferedReader, order: str) -> tuple[int, int]:
    """The type, and how many bytes follow. Up to four are packed into the tag itself."""
    code, n_bytes = struct.unpack(f"{order}II", file.read(8))
    return (code & 0xFFFF, 0) if code >> 16 else (code, n_bytes)


def _check_matrix(file: BufferedReader, order: str, end: int) -> None:
    if file.tell() == end:
        return
    (flags,) = struct.unpack(f"{order}8xI4x", file.read(16))
    is_numeric, n_read = flags & 0xFF in _NUMERIC_CLASSES, 0
    n_parts = 3 + (flags >> 11 & 1)  # of a numeric array: its shape, its name, its values, and any imaginary ones
    while n_read < n_parts if is_numeric else file.tell() < end:
        code, n_bytes = _tag(file, order)
        part_end = file.tell() + n_bytes
        if code == _MATRIX and not is_numeric:
            _check_matrix(file, order, part_end)
        elif code not in _KNOWN_TYPES:
            raise ValueError(f"a variable has a part of the unknown type {code}")
        file.seek(part_end + -n_bytes % 8)
        n_read += 1
