"""Tables that hold users' text, as CSV."""

import re

import pandas as pd

_FORMULA = re.compile(r"^(?=\s*[=+\-@])")  # a spreadsheet would run a text that starts so


def csv_text(table: pd.DataFrame) -> str:
    def inert(cell: object) -> object:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    return str(table.rename(columns=inert).map(inert).to_csv(index=False))
