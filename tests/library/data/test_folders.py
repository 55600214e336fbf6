"""A folder of Parquet parts is the table that pandas reads from it."""

import pandas as pd
import polars as pl
import pytest

from modelblame import InputError
from modelblame.data.files.readers.folders import read_parts

ROWS = pd.DataFrame({"x": range(24), "month": [*range(1, 13)] * 2, "zip": ["02100", "10115"] * 12})


def test_partitions_come_in_the_order_that_pandas_gives(tmp_path):
    ROWS.to_parquet(tmp_path, partition_cols=["month"])
    assert list(read_parts(tmp_path).x) == list(pd.read_parquet(tmp_path).x)


def test_parts_come_in_the_order_that_pandas_gives(tmp_path):
    for part in range(12):
        ROWS[2 * part : 2 * part + 2].to_parquet(tmp_path / f"part-{part}.parquet", index=False)
    assert list(read_parts(tmp_path).x) == list(pd.read_parquet(tmp_path).x)


@pytest.mark.parametrize("codes", [["02100", "10115"], ["0x10", "16"], ["1.10", "1.1"]])
def test_partitions_become_columns_and_keep_their_codes(tmp_path, codes):
    (table := ROWS.assign(zip=codes * 12)).to_parquet(tmp_path, partition_cols=["month", "zip"])
    (tmp_path / "_SUCCESS").touch()
    found = read_parts(tmp_path).sort_values("x", ignore_index=True)
    pd.testing.assert_frame_equal(found, table, check_dtype=False)


@pytest.mark.parametrize("key", ["month", "zip"])
def test_parts_may_hold_their_partitions_key_as_polars_writes_them(tmp_path, key):
    pl.from_pandas(ROWS).write_parquet(tmp_path / "table", partition_by=key)
    found = read_parts(tmp_path / "table").sort_values("x", ignore_index=True)
    pd.testing.assert_frame_equal(found, ROWS)


def test_a_column_that_only_later_parts_have_is_kept(tmp_path):
    ROWS[["x"]].to_parquet(tmp_path / "a.parquet")
    ROWS.to_parquet(tmp_path / "b.parquet")
    assert list(read_parts(tmp_path).zip[24:]) == list(ROWS.zip)


@pytest.mark.parametrize(
    ("named", "parts", "log", "kind"),
    [
        ("t", "t", "t/_delta_log/0.json", "Delta"),
        ("t/day=1", "t/day=1", "t/_delta_log/0.json", "Delta"),
        ("lake", "lake/t", "lake/t/_delta_log/0.json", "Delta"),
        ("t/2024/01", "t/2024/01", "t/.hoodie/hoodie.properties", "Hudi"),
        ("t/data", "t/data", "t/metadata/v1.metadata.json", "Iceberg"),
        ("t", "t/data", "t/metadata/v1.metadata.json", "Iceberg"),
        ("t", "t", "t/_spark_metadata/0", "Spark streaming"),
    ],
)
def test_a_table_whose_log_says_which_parts_count_is_refused(tmp_path, named, parts, log, kind):
    (tmp_path / log).parent.mkdir(parents=True)
    (tmp_path / log).write_text("{}")
    (tmp_path / parts).mkdir(parents=True, exist_ok=True)
    ROWS.to_parquet(tmp_path / parts / "part.parquet")
    with pytest.raises(InputError, match=kind):
        read_parts(tmp_path / named)


@pytest.mark.parametrize("stray", [None, "notes.txt"])
def test_a_folder_of_other_things_is_refused(tmp_path, stray):
    if stray:
        (tmp_path / stray).write_text("not a table")
    with pytest.raises(InputError, match="Parquet"):
        read_parts(tmp_path)
