"""A model is called better only when an exact test would agree."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from modelblame.contract.figures import figure
from modelblame.contract.results import HoldoutOutcome
from modelblame.reporting.verdicts import verdict_on
from modelblame.reporting.wording import cell


def outcome(right, wrong, loss=1.0):
    return HoldoutOutcome(1000, 1.0, loss, wrong, right, {}, {})


@given(st.integers(1, 80), st.integers(0, 80))
def test_the_verdict_follows_the_sign_test(right, wrong):
    verdict, chance = verdict_on(outcome(right, wrong)), binomtest(right, right + wrong).pvalue
    if chance < 0.04:
        assert verdict == ("better" if right > wrong else "worse")
    elif chance > 0.06:
        assert verdict == "level"


def test_the_loss_alone_makes_no_model_better():
    cases = outcome(30, 1, 2), outcome(1, 2, 2), outcome(2, 1, 0.1), outcome(0, 439, 0.9), None
    assert list(map(verdict_on, cases)) == ["mixed", "worse", "closer", "worse", "unjudged"]


@pytest.mark.parametrize("value", [1234.56, 0.1, -122.2345, 123456.78, 3926000000.0, 2001.0])
def test_a_value_is_shown_as_it_could_be_typed_again(value):
    assert float(cell(value)) == value


def test_a_figure_is_rounded_and_has_separators():
    assert [figure(own) for own in (0.123456, 61234567890.1)] == ["0.1235", "61,234,567,890"]
    assert [figure(own) for own in (1e4, 999.99, 1 / 60000, 0.0)] == [
        "10,000",
        "1,000",
        "0.00001667",
        "0",
    ]
