"""How the page lays out a language model's rows, and reads a rewrite."""

import pytest

from modelblame.contract.language import TURN_BREAK
from modelblame.contract.signature import Feature, Signature
from modelblame_service.web.pages.completions import rewritten, turns_of

TEXT = Signature([Feature("prompt", "text")], None, language=True)
CHAT = Signature([Feature("messages", "messages")], None, language=True)


def test_spans_are_marked_in_their_own_turns():
    chat = [
        {"role": "user", "content": "Where?"},
        {"role": "assistant", "content": ""},
        {"role": "assistant", "content": None, "tool_calls": [{"name": "map"}]},
        {"role": "assistant", "content": "Only context.", "weight": 0},
        {"role": "assistant", "content": ""},
    ]
    label = f"In town.{TURN_BREAK}Yes, town"
    spans = [(len(label) - 4, len(label)), (3, 7)]
    turns = turns_of({"messages": chat}, label, spans, CHAT)
    assert [[own for own in turn.pieces if own[0]] for turn in turns] == [
        [("Where?", False)],
        [("In ", False), ("town", True), (".", False)],
        [('[{"name": "map"}]', False)],
        [("Only context.", False)],
        [("Yes, ", False), ("town", True)],
    ]
    assert [turn.is_completion for turn in turns] == [False, True, False, False, True]


@pytest.mark.parametrize(
    ("old", "typed", "meant"),
    [
        (" One.", "Two.\r\nThree.", " Two.\nThree."),
        (" One.", "", ""),
        ("a\r\nb", "a\r\nc", "a\r\nc"),
        ("a\rb\nc", "a\r\nb\r\nc", "a\rb\nc"),
    ],
)
def test_a_rewrite_keeps_what_a_text_area_hides(old, typed, meant):
    assert rewritten([typed], old, TEXT) == meant
