"""Text comes out as it was saved, in Unicode and in the code pages of Windows."""

import numpy as np
import pytest

from modelblame.data.files.readers.cells import typed
from modelblame.data.files.readers.formats import read_table


def read(path):
    return typed(read_table(path, "label", "table"), {}, "table")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_misread_however_odd(tmp_path, encoding):
    random = np.random.default_rng(0)
    texts = ["BMö", "MZé", "ID3ü", "GIF89aé", "%PDF-é", "+AGE-", "~{ab~}", "<meta charset=cp1251>é"]
    for last in [0x100, 0x500, 0xD000] * 30:
        texts.append("".join(map(chr, random.integers(1, last, size=random.integers(1, 60)))))
    for text in texts:
        quoted = text.replace('"', '""')
        (path := tmp_path / "text").write_bytes(f'label,n\n"{quoted}.",1'.encode(encoding))
        assert list((table := read(path)).frame.label) == [f"{text}."]
        assert not table.warnings


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("word", ["é", "€5 “Señor” Æbleskiver", "Straße", "charset=latin-1 ñ"])
def test_one_accent_after_many_plain_rows_is_read(tmp_path, encoding, word):
    (path := tmp_path / "table").write_text("label\n" + "plain\n" * 50_000 + word, encoding)
    assert read(path).frame.label.iloc[-1] == word


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "München Köln Düsseldorf Nürnberg"),
        ("cp1252", "Brasília Goiânia Belém Maceió Viamão"),
        ("cp1252", "Besançon Orléans Nîmes Angoulême Sète"),
        ("cp1252", "Tromsø Bodø Ålesund Bærum"),
        ("cp1250", "Wrocław Toruń Łomża Świdnica"),
        ("cp1250", "Plzeň Budějovice Ústí Třebíč"),
        ("cp1251", "Москва Казань Омск"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("cp1254", "İzmir Şanlıurfa Muğla"),  # noqa: RUF001
        ("cp932", "東京 大阪 名古屋"),
        ("cp949", "서울 부산 인천"),
        ("gbk", "北京 上海 广州"),
    ],
)
def test_a_code_page_is_read_and_named(tmp_path, encoding, names):
    rows = "".join(f"{n},{name}\n" for n, name in enumerate(names.split() * 5))
    (path := tmp_path / "table").write_text(f"n,label\n{rows}", encoding)
    assert list((table := read(path)).frame.label) == names.split() * 5
    assert "not in UTF-8, and was read as" in table.warnings[0]


@pytest.mark.parametrize("rows", [12, 200])
def test_a_few_accents_among_numbers_are_not_taken_for_chinese(tmp_path, rows):
    random = np.random.default_rng(0)
    cities = list(random.choice(["north", "São Paulo", "Köln"], rows))
    lines = (f"{random.normal():.3f};2025-08-09 15:00:00;True;{city}\n" for city in cities)
    (path := tmp_path / "table").write_text("x;time;paid;label\n" + "".join(lines), "cp1252")
    assert list(read(path).frame.label) == cities


@pytest.mark.parametrize("note", ["\x1b[31mred", "\x1b[2J\x07é"])
def test_utf8_full_of_control_characters_is_text(tmp_path, note):
    (path := tmp_path / "table").write_text("note,label\n" + f"{note},a\n" * 50, "utf-8")
    assert read_table(path, "label", "table").frame["note"].tolist() == [note] * 50
