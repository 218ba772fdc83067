"""CSV files as spreadsheets save them: any of their encodings, separators and decimal marks."""

import csv
import io
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import charset_normalizer

from sas_fidelity.core.errors import InputError

MAX_TABLE_BYTES = 32 * 2**20
_SEPARATORS = "\t;,"  # ties go to the earlier, since decimal commas split a row too
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))

    def is_number(self, column: int) -> bool:
        return _NUMBER.fullmatch(self.cell(column)) is not None


@dataclass(frozen=True)
class Table:
    """The rows that hold two cells or more. Titles, notes and empty rows or columns are gone."""

    path: Path
    rows: list[Row]
    decimal_mark: str

    @cached_property
    def width(self) -> int:
        return max(row.n_filled for row in self.rows)

    def number(self, row: Row, column: int, meaning: str) -> float:
        text = row.cell(column)
        where = f"{self.path}, line {row.line}: {meaning} is {text!r}"
        if not row.is_number(column):
            raise InputError(f"{where}, not a plain number")
        if _THOUSANDS.fullmatch(text) and self.decimal_mark not in text:
            raise InputError(f"{where}, whose mark may be a thousands separator; save the file without those")
        return float(text.replace(",", "."))


def _split(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]


def text_of(path: Path, kind: str) -> str:
    readings = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # In a short table, cp1252's misreading of a letter or two can look the likelier.
    decoded = next((own for own in readings if own.encoding == "utf_8" and own.multi_byte_usage), readings.best())
    if decoded is None:
        raise InputError(f"{path}: not a text file; save it as {kind} UTF-8")
    return str(decoded).replace("\N{MINUS SIGN}", "-")


def _cut_rows(rows: list[Row]) -> tuple[int, int]:
    """How well a separator fits: the rows with several values, and then those with several cells."""
    return sum(row.n_filled > 1 for row in rows), sum(len(row.cells) > 1 for row in rows)


def read_table(path: Path, *, keep_single_cells: bool = False) -> Table:
    """The table in a CSV file. `keep_single_cells` serves to notice an empty value, or to take one column."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: a table may hold at most {MAX_TABLE_BYTES // 2**20} MiB")
    text = text_of(path, "CSV")
    try:
        rows = max((_split(text, mark) for mark in _SEPARATORS), key=_cut_rows)
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV file ({error})") from None
    full = [row for row in rows if row.n_filled > 1]
    kept = [row for row in rows if row.n_filled] if keep_single_cells else full
    if not kept:
        raise InputError(f"{path}: no row has two cells, separated by a comma, a semicolon or a tab")
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in full or kept)
    commas = any(
        "," in cell and _NUMBER.fullmatch(cell) and not _THOUSANDS.fullmatch(cell) for row in full for cell in row.cells
    )
    return Table(path, [Row(row.line, row.cells[margin:]) for row in kept], "," if commas else ".")
