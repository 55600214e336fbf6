import numpy as np
import pandas as pd
import pytest

from modelblame import InputError
from modelblame.data.readers.cells import Hint, typed
from modelblame.data.readers.formats import as_utf8, read_table


def read(path):
    return typed(read_table(path, "label", "table"), {"price": Hint()}, "table").frame


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_misread_however_odd(tmp_path, encoding):
    random = np.random.default_rng(0)
    for last in [0x100, 0x500, 0xD000] * 30:
        text = "".join(map(chr, random.integers(1, last, size=random.integers(1, 60))))
        (path := tmp_path / "text").write_bytes(text.encode(encoding))
        assert as_utf8(path, "table").decode() == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("word", ["é", "€5 “Señor” Æbleskiver", "Straße", "charset=latin-1 ñ"])
def test_one_accent_after_many_plain_rows_is_read(tmp_path, encoding, word):
    (path := tmp_path / "table").write_text("label\n" + "plain\n" * 5000 + word, encoding)
    assert read(path).label.iloc[-1] == word


@pytest.mark.parametrize("mark", [" ", "\u00a0", "\u202f", "'"])
def test_digits_may_be_grouped_by_spaces(tmp_path, mark):
    text = "price;label\n1_575,44;a\n12,5;b\n-2_000_000;c".replace("_", mark)
    (path := tmp_path / "table").write_text(text, "utf-8")
    assert list(read(path).price) == [1575.44, 12.5, -2_000_000]


def test_hive_partitions_become_columns(tmp_path):
    table = pd.DataFrame({"label": range(4), "zip": ["02100", "10115"] * 2, "year": [9, 9, 10, 10]})
    table.to_parquet(tmp_path, partition_cols=["year", "zip"])
    (tmp_path / "_SUCCESS").touch()
    pd.testing.assert_frame_equal(read(tmp_path)[list(table)], table, check_dtype=False)


@pytest.mark.parametrize("stray", [None, "notes.txt"])
def test_a_folder_of_other_things_is_refused(tmp_path, stray):
    if stray:
        (tmp_path / stray).write_text("not a table")
    with pytest.raises(InputError, match="Parquet"):
        read(tmp_path)


def test_a_typographic_minus_and_a_decomposed_accent_are_read(tmp_path):
    (path := tmp_path / "table").write_text("price,label\n\u22122.5,Ko\u0308ln", "utf-8")
    hints = {"price": Hint(), "label": Hint.of_categories(["K\u00f6ln"])}
    frame = typed(read_table(path, "label", "table"), hints, "table").frame
    assert frame.to_numpy().tolist() == [[-2.5, "K\u00f6ln"]]
