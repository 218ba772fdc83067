"""Tables that hold users' text, as CSV."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_text(table: "pd.DataFrame") -> str:
    return str(table.rename(columns=inert).map(inert).to_csv(index=False))
