"""A cell comes out as it went in: for every column type, and in every format."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from modelblame.client.uploads import as_file
from modelblame.data.files.parquet import read_parquet, write_parquet
from modelblame.data.files.readers.cells import typed
from modelblame.data.files.readers.formats import read_table
from modelblame.data.files.table import Table
from modelblame.data.files.writers import csv_lines, json_lines, write_xlsx
from tests.support.cells import differences
from tests.support.column_types import COLUMN_TYPES, LIBRARIES, table_with, types_of


@st.composite
def drawn_columns(draw):
    """Some columns of one library, each as the name of its type and its values."""
    types, rows = types_of(draw(st.sampled_from(LIBRARIES))), draw(st.integers(1, 5))
    columns = {}
    for name in draw(st.lists(st.sampled_from(list(types)), min_size=1, max_size=8, unique=True)):
        values = types[name].values | st.none() if types[name].takes_gaps else types[name].values
        columns[name] = draw(st.lists(values, min_size=rows, max_size=rows))
    return columns


def every_type(library, gaps):
    """Every type of one library, with its awkward values."""
    return {name: own.cells(range(4), gaps) for name, own in types_of(library).items()}


def registered(table, folder):
    """The table as the client sends it, a worker reads and stores it, and the API loads it."""
    with as_file(table, "training_data") as upload:
        (folder / "upload").write_bytes(upload.read())
    read = typed(read_table(folder / "upload", "row", "training_data"), {}, "training_data")
    write_parquet(Table(read.frame, exact=True), folder / "stored", places=True)
    return read_parquet(folder / "stored").frame


def exported(frame, path):
    with path.open("wb") as file:
        if path.suffix == ".parquet":
            write_parquet(Table(frame), file)
        elif path.suffix == ".xlsx":
            write_xlsx(frame, file)
        else:
            file.writelines(csv_lines(frame, False) if path.suffix == ".csv" else json_lines(frame))
    return path


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(columns=drawn_columns())
@example(columns=every_type("pandas", gaps=True))
@example(columns=every_type("pandas", gaps=False))
@example(columns=every_type("Arrow", gaps=True))
@example(columns=every_type("Arrow", gaps=False))
@example(columns=every_type("polars", gaps=True))
@example(columns=every_type("polars", gaps=False))
def test_a_table_comes_out_of_every_format_as_it_went_in(tmp_path_factory, columns):
    folder = tmp_path_factory.mktemp("trip")
    built = {name: COLUMN_TYPES[name].build(values) for name, values in columns.items()}
    table = table_with({"row": np.arange(len(next(iter(columns.values())))), **built})
    stored = registered(table, folder)
    found = differences(table, stored, columns, "stored")
    for suffix in ("parquet", "csv", "jsonl", "xlsx"):
        path = exported(stored, folder / f"export.{suffix}")
        raw = read_table(path, "row", "training_data")
        found += differences(table, raw.frame, columns, f"in {suffix}")
        again = typed(raw, {}, "training_data").frame
        found += differences(table, again, columns, f"registered again from {suffix}")
    assert not found, "\n".join(found)
