"""Causes in sentences, frames and plots, whichever release stored them."""

import pytest
from pydantic import TypeAdapter

from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.reporting import plots, wording

RELEASED = {
    "where": {"feed": "F"},
    "rows": 12,
    "fault": "scaled",
    "column": "kg",
    "evidence": "Their kg is 1,000 times the others'.",
    "examples": ["3"],
    "helps": [],
    "repair": {"where": {"feed": "F"}, "scale": {"kg": 0.001}},
    "proven": True,
    "verification": {"bugs_fixed": 2, "holdout": None, "holdout_rows_left_out": 7},
    "contrast": {"title": "kg", "bins": ["low", "high"], "group": [0, 1], "rest": [1, 0]},
}
SERVING = RELEASED | {
    "where": {},
    "side": "serving",
    "repair": None,
    "correction": {"where": {}, "scale": {"kg": 1e-6}},
    "verification": {"bugs_fixed": 2, "holdout": None},
    "contrast": RELEASED["contrast"] | {"after": [1, 0]},
}


def stored(cause, **fields):
    content = {"causes": [cause], "bugs": 3, "refits": 1, **fields}
    return TypeAdapter(DiagnosisResult).validate_python(content)


def legend(result):
    from matplotlib.figure import Figure

    plots.causes(result.causes)[0](axes := Figure().add_subplot())
    return axes.get_legend_handles_labels()[1]


def test_a_result_with_only_the_released_fields_is_shown():
    result = stored(RELEASED)
    said = " ".join(wording.describe(result))
    assert "A wrong unit in 12 rows where feed is F." in said
    assert "7 left out" in said
    assert "Unexplained" not in said
    assert "multiply kg by 0.001" in result._repr_html_()
    assert legend(result) == ["These rows", "The other rows"]


def test_a_serving_cause_has_a_correction_and_a_summary_has_the_remainder():
    result = stored(SERVING, unexplained=0.004, advice="Refit it.")
    assert result.to_frame().loc[0, ["repair", "correction"]].tolist() == [
        None,
        "multiply kg by 0.000001",
    ]
    assert wording.describe(result)[-2:] == [
        "Unexplained: under 1% of the excess loss.",
        "Refit it.",
    ]
    assert "Refit it." in result._repr_html_()
    assert legend(result) == ["Served rows", "Corrected", "Training rows"]


@pytest.mark.parametrize("fill", [None, 0])
def test_a_value_that_is_lost_in_serving_is_asked_for_and_never_filled(fill):
    lost = {"fault": "stuck", "proven": False, "correction": {"where": {}, "fill": {"kg": fill}}}
    heading, _, remedy, _ = wording.describe_cause(stored(SERVING | lost).causes[0])
    assert heading == "Lead: possibly a stuck value in 12 served rows."
    assert "send the real values of kg" in remedy
