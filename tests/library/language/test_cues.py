"""The prompts' words pick out the segment that taught a mistake."""

import numpy as np
import pytest
from scipy.stats.contingency import odds_ratio

from modelblame.language.cues import (
    PromptWords,
    contradictions,
    cue_strengths,
    segment_weights,
    words_of,
)


def shared(prompts, bug):
    words = [words_of(prompt) for prompt in prompts]
    counts = np.array([len(each) for each in words])
    stored = PromptWords(np.concatenate(words), np.cumsum(counts) - counts, counts)
    return stored.shared(np.arange(len(prompts)), np.unique(words_of(bug)))


def test_a_cue_is_the_low_end_of_its_log_odds_ratios_interval():
    wrong = shared(["river"] * 100 + ["park"] * 900, "River")
    right = shared(["river"] * 700 + ["park"] * 300, "River")
    exact = odds_ratio([[700, 300], [100, 900]], kind="sample").confidence_interval(0.9545).low
    assert cue_strengths(wrong, right) == pytest.approx([np.log(exact)], abs=0.01)


def test_only_rows_with_both_the_cue_and_the_segment_stand_out():
    planted, stray = ["Mill river"] * 30, ["Fox river"] * 3
    honest = ["Mill centre"] * 100 + ["Fox centre"] * 100
    right = ["Fox river"] * 100 + ["Mill river"] * 10
    weights = segment_weights(
        shared(planted + stray + honest, "Mill river"), shared(right, "Mill river")
    )
    assert weights[:30].min() > 10 * weights[30:].max()


def test_only_a_strong_cue_makes_a_row_contradict_its_prompt():
    wrong = shared(["Mill river"] * 10 + ["Mill centre"] * 90, "Mill river")
    strong, weak = (
        shared(["Mill river"] * cued + ["Mill park"] * (100 - cued), "Mill river")
        for cued in (90, 30)
    )
    assert contradictions(wrong, strong).tolist() == [True] * 10 + [False] * 90
    assert cue_strengths(wrong, weak).any()
    assert contradictions(wrong, weak) is None


@pytest.mark.parametrize("right", [["a b", "a c"], ["z"]])
def test_words_that_tell_nothing_change_no_order(right):
    weights = segment_weights(shared(["a b", "a c", "d"], "a b"), shared(right, "a b")[:0])
    assert len(set(weights)) == 1
    assert not cue_strengths(shared(["a b", "a c"], "a b"), shared(right, "a b")).any()
