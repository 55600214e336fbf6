"""What is particular to exports as CSV and xlsx."""

import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from modelblame import InputError
from modelblame.data.files.writers import csv_lines, write_xlsx


def as_csv(frame, spreadsheet=None):
    return b"".join(csv_lines(frame, spreadsheet)).decode()


def as_xlsx(frame):
    write_xlsx(frame, file := io.BytesIO())
    return load_workbook(file).active


@pytest.mark.parametrize("dtype", [object, "string", "category", "large_string[pyarrow]"])
@pytest.mark.parametrize("cell", ["=A1", "@ann", "+cmd", "-2+3", " =A1", "\tx"])
def test_csv_text_that_would_run_needs_the_callers_choice(cell, dtype):
    frame = pd.DataFrame({"note": pd.Series(["plain", None, cell], dtype=dtype), "n": 1})
    with pytest.raises(InputError, match="in the column 'note', as a formula") as refusal:
        csv_lines(frame, None)
    assert refusal.value.field == "spreadsheet"
    assert as_csv(frame, False).endswith(f"\r\n{cell},1\r\n")
    assert as_csv(frame, True).endswith(f"\r\n'{cell},1\r\n")


def test_a_columns_name_can_be_a_formula_too():
    with pytest.raises(InputError, match="would run '=sum'"):
        as_csv(pd.DataFrame({"=sum": [1]}))


def test_negative_numbers_and_lone_signs_need_no_choice():
    frame = pd.DataFrame({"text": ["-3", "-", "+1.5e3"], "n": [-1.5, -np.inf, np.nan]})
    assert as_csv(frame) == "text,n\r\n-3,-1.5\r\n-,-inf\r\n+1.5e3,\r\n"


def test_xlsx_has_no_formulas_and_rounds_no_number():
    cells = ["=1+1", "#N/A", "007", 0.1 + 0.2, 10**15 - 1, 10**15 + 1, True]
    sheet = as_xlsx(pd.DataFrame({"=name": pd.Series(cells, dtype=object)}))
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        *((text, "s") for text in ("=name", "=1+1", "#N/A", "007")),
        (0.1 + 0.2, "n"),
        (10**15 - 1, "n"),
        ("1000000000000001", "s"),
        (True, "b"),
    ]


def test_what_xlsx_cannot_hold_is_refused_and_not_cut():
    assert len(as_xlsx(pd.DataFrame({"essay": ["a" * 32_767]}))["A2"].value) == 32_767
    with pytest.raises(InputError, match="column 'essay' has a cell of 32,768 characters"):
        as_xlsx(pd.DataFrame({"essay": ["a" * 32_768]}))
    with pytest.raises(InputError, match="has 1,048,576 rows"):
        as_xlsx(pd.DataFrame({"n": np.zeros(2**20, np.int8)}))
