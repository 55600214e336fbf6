"""Which words of an output are wrong."""

from types import SimpleNamespace

import pytest

from modelblame.errors import InputError
from modelblame.language.mistakes import Mistake, still_made


@pytest.mark.parametrize(
    ("output", "asked", "slips"),
    [
        ("A pub in the city centre.", {"label": "A pub in the park."}, [("city centre", "park")]),
        ("A cheap pub.", {"label": "A pub."}, [("cheap pub", "pub")]),
        ("It is open.", {"label": "It is not open."}, [("open", "not open")]),
        ("A pub", {"label": "A pub by the park"}, [("", " by the park")]),
        ("A pub. Go", {"label": "A pub."}, [("Go", "")]),
        ("a red pub, ok", {"label": "A blue pub; ok"}, [("a red", "A blue")]),
        ("red pub in Rome", {"label": "blue pub in Oslo", "span": "rome"}, [("Rome", "Oslo")]),
        ("首都は大阪です", {"label": "首都は東京です"}, [("大阪", "東京")]),
        ("A public pub", {"span": (8, 12)}, [("pub", None)]),
    ],
)
def test_slips_are_the_wrong_words(output, asked, slips):
    found = Mistake("?", output, **asked).slips()
    assert [(slip.text, slip.new_text) for slip in found] == slips
    assert all(output[slice(*slip.span)] == slip.text for slip in found)


def test_a_span_is_a_whole_word_before_it_is_part_of_one():
    assert Mistake("?", "A public pub", span="pub").slips()[0].span == (9, 12)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "needs its right completion"),
        ({"label": " A  pub"}, "words of the right completion"),
        ({"span": "inn"}, "not in the output"),
        ({"span": " "}, "not in the output"),
        ({"span": (3, 9)}, "marks no words"),
    ],
)
def test_a_bug_that_names_nothing_wrong_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        Mistake("?", "A pub", **asked).slips()


@pytest.mark.parametrize(
    ("now", "is_made"),
    [("Pub Row has a Pub", True), ("An inn in Pub Row", False), ("A public inn", False)],
)
def test_a_mistake_is_gone_when_its_words_stand_only_where_they_were_right(now, is_made):
    model = SimpleNamespace(complete=lambda prompts: [now])
    mistake = Mistake("?", "A pub in Pub Row", "A cafe in Pub Row")
    assert still_made(model, [mistake]) == [is_made]
