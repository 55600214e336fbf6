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


SINCE = {"feed": "F", "served_at": {"min": "2025-03-18T07:30:00+01:00"}}
IN_TRAFFIC = SERVING | {"where": SINCE, "in_traffic": True}
IN_THE_WORLD = IN_TRAFFIC | {"side": "world", "correction": None, "verification": None}
OLD_ROWS = {"where": {"day": {"below": 30}}, "remove": True}


@pytest.mark.parametrize(
    ("cause", "heading", "remedy", "proof"),
    [
        (
            IN_TRAFFIC,
            "A wrong unit in 12 served rows since Tuesday 2025-03-18 06:30 UTC where feed is F.",
            "Change upstream: multiply kg by 0.000001 where feed is F. Leave the training table",
            "Proven: correcting the served rows fixes 2",
        ),
        (
            IN_TRAFFIC | {"fault": "stuck", "where": {}, "verification": None},
            "A stuck value in 12 served rows.",
            "Change upstream: send the real values of kg.",
            "Proven: the same value, put into sound rows,",
        ),
        (
            RELEASED | {"fault": "leak", "where": {}, "repair": {"where": {}, "fill": {"kg": 0}}},
            "A leak through kg.",
            ". Train without kg, or serve its real values",
            "Proven: retraining with the repair",
        ),
        (
            IN_THE_WORLD | {"fault": "uncovered", "where": {"kg": {"min": 90}}, "proven": False},
            "Lead: possibly values new to the model in 12 served rows where kg is at least 90.",
            "If it holds, collect labelled rows where kg is at least 90, and train on them too.",
            "Not proven: it has no repair to try.",
        ),
        (
            IN_THE_WORLD | {"fault": "drift", "proven": False},
            "Lead: possibly drift in 12 served rows since Tuesday 2025-03-18 06:30 UTC "
            "where feed is F.",
            "collect labelled rows from after the change where feed is F, and train on them.",
            "Not proven: it has no repair to try.",
        ),
        (
            RELEASED
            | {
                "side": "world",
                "fault": "drift",
                "where": {"day": {"min": 30}},
                "repair": OLD_ROWS,
            },
            "Drift in 12 rows where day is at least 30.",
            "Repair: for the training rows where day is below 30, remove them. Collect",
            "Proven: retraining with the repair",
        ),
        (
            SERVING | {"side": "settings", "fault": "settings", "column": "C", "correction": None},
            "A change of C.",
            "Set C back. Leave the training table alone.",
            "Proven: going back helps",
        ),
    ],
)
def test_each_side_has_its_own_heading_remedy_and_proof(cause, heading, remedy, proof):
    said = wording.describe_cause((result := stored(cause)).causes[0])
    assert said[0] == heading
    assert remedy in said[2]
    assert said[3].startswith(proof)
    assert heading in result._repr_html_()


def test_the_plot_says_what_served_rows_are_compared_with():
    earlier = {"contrast": SERVING["contrast"] | {"rest_is_earlier": True}}
    assert legend(stored(IN_TRAFFIC | earlier)) == ["After the change", "Corrected", "Before"]
    assert legend(stored(IN_TRAFFIC))[-1] == "Usual rows"
