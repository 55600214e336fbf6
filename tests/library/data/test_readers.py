import pytest

from modelblame import InputError
from modelblame.data.files.readers.cells import Hint, typed
from modelblame.data.files.readers.formats import read_table


def read(path):
    return typed(read_table(path, "label", "table"), {"price": Hint()}, "table").frame


@pytest.mark.parametrize("mark", [" ", "\u00a0", "\u202f", "'"])
def test_digits_may_be_grouped_by_spaces(tmp_path, mark):
    text = "price;label\n1_575,44;a\n12,5;b\n-2_000_000;c".replace("_", mark)
    (path := tmp_path / "table").write_text(text, "utf-8")
    assert list(read(path).price) == [1575.44, 12.5, -2_000_000]


def test_a_typographic_minus_and_a_decomposed_accent_are_read(tmp_path):
    (path := tmp_path / "table").write_text("price,label\n\u22122.5,Ko\u0308ln", "utf-8")
    hints = {"price": Hint(), "label": Hint.of_categories(["K\u00f6ln"])}
    frame = typed(read_table(path, "label", "table"), hints, "table").frame
    assert frame.to_numpy().tolist() == [[-2.5, "K\u00f6ln"]]


ROWS = 'price,note,label\n1.5,"a, b",x\n2.5,c,y\n'
LINES = '{"price": 1.5, "note": "a, b", "label": "x"}\n{"price": 2.5, "note": "c", "label": "y"}\n'


@pytest.mark.parametrize(
    "text",
    [
        f"```csv\n{ROWS}```\n",
        f"```json\n{LINES}```\n",
        'price, note, label\n1.5, "a, b", x\n2.5, c, y\n',
    ],
    ids=["fenced CSV", "fenced JSON Lines", "spaces before quotes"],
)
def test_a_file_as_people_paste_or_type_it_is_read(tmp_path, text):
    (path := tmp_path / "table").write_text(text)
    assert read(path).to_numpy().tolist() == [[1.5, "a, b", "x"], [2.5, "c", "y"]]


def test_a_last_cell_may_have_several_lines(tmp_path):
    (path := tmp_path / "table").write_text('label,note\nx,"a\nb"\n\n\n\n\n\n')
    assert list(read(path).note) == ["a\nb"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{ROWS}Exported on Monday\n", "has 3 cells, but the line 'Exported on Monday' has 1"),
        ('price,label\n1,"x\n2,y\n3,z\n', "opens a quote that is never closed"),
        ("id,price,label\na,1,2\nb,2,3\nTotal,3,5\n", "totals of the others"),
        (f'{LINES}{{"price": 1,}}\n', "Line 3 of table is not JSON"),
        (f"// March\n{LINES}", "Line 1 of table is not JSON"),
        ('price,label\n"1,234",x\n', "'1,234', which is not clear"),
        ("price;label\n1.234;x\n", "'1.234', which is not clear"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, text, cause):
    (path := tmp_path / "table").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(path)


def test_two_decimal_marks_in_one_column_are_refused(tmp_path):
    (path := tmp_path / "table").write_text("a;b;label\n0,5;2,5;x\n0,7;1.5;y\n0,9;3,5;y\n")
    with pytest.raises(InputError, match=r"holds '1\.5', which is not a number"):
        typed(read_table(path, "label", "table"), dict.fromkeys("ab", Hint("number")), "table")


@pytest.mark.parametrize("text", ["label\n s\u00e3o\u00a0paulo", '{"label": "Sa\u0303o Paulo "}'])
def test_a_class_gets_the_models_spelling(tmp_path, text):
    (path := tmp_path / "table").write_text(text, "utf-8")
    hints = {"label": Hint.of_categories(["S\u00e3o Paulo"])}
    assert (
        typed(read_table(path, "label", "table"), hints, "table").frame.label[0] == "S\u00e3o Paulo"
    )
