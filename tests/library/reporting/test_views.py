"""Every result prints short, shows as safe HTML, is a table, and survives JSON."""

from html.parser import HTMLParser

import pytest
from sklearn.linear_model import LogisticRegression

from modelblame import Debugger, FixResult, InputError
from tests.support.datasets import tabular
from tests.support.feeds import FAULTY, FEATURES, parcels
from tests.support.media import on_images, pictured

MARKUP = '<script>alert("$x$")</script>'


def tags_in(html):
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(html)
    return found


@pytest.fixture(scope="module")
def results():
    table, holdout = (parcels(1200, seed).replace("late", MARKUP) for seed in range(2))
    table = table.assign(**{MARKUP: MARKUP, "score": 7})
    table.loc[table.feed == FAULTY, "label"] = MARKUP
    model = tabular(LogisticRegression()).fit(table[FEATURES], table.label)
    ids = [f"{MARKUP}{number}" for number in range(len(table))]
    debugger = Debugger(
        model, table.drop(columns="label"), table.label, ids=ids, holdout=(holdout, holdout.label)
    )
    bugs = holdout[model.predict(holdout[FEATURES]) != holdout.label][:40]
    diagnosis = debugger.diagnose()
    return {
        "fix": debugger.fix(bugs, bugs.label, limit=60, verify="refit"),
        "diagnosis": diagnosis,
        "evaluation": debugger.evaluate(checks=[{"name": MARKUP, "kind": "slice", "min": 1}]),
        "comparison": debugger.compare(trials=2, budgets=[1]),
        "refit": debugger.judge(
            debugger.refit(repairs=diagnosis.causes[0].repair), bugs, bugs.label
        ),
    }


@pytest.mark.parametrize("kind", ["fix", "diagnosis", "evaluation", "comparison", "refit"])
def test_a_result_is_fit_for_a_notebook(results, kind):
    result = results[kind]
    assert len(repr(result)) < 250
    assert str(result).startswith(repr(result).partition(": ")[2][:-2])
    assert all(warning in str(result) for warning in getattr(result, "warnings", ()))
    assert type(result).from_json(result.to_json()) == result
    assert len(result.to_frame())
    assert {"table"} <= tags_in(result._repr_html_()) - {"script"} == tags_in(result._repr_html_())


def test_a_fixs_frame_has_every_row_with_its_own_columns(results):
    fix = results["fix"]
    frame = fix.to_frame()
    assert list(frame.training_id) == [row.training_id for row in fix.ranking]
    assert list(frame.score) == [row.score for row in fix.ranking]
    assert (set(frame["row.score"]), set(frame[MARKUP])) == ({7}, {MARKUP})
    assert f"all {len(frame)} rows" in fix._repr_html_()


def test_images_show_as_images():
    table = pictured(100)
    debugger = Debugger(on_images(table.photo, table.label), list(table.photo), table.label)
    assert "img" in tags_in(debugger.fix(list(table.photo[:1]), ["returns"])._repr_html_())


def test_other_json_is_refused_by_name(results):
    for text in ("{", results["diagnosis"].to_json()):
        with pytest.raises(InputError, match="no FixResult"):
            FixResult.from_json(text)
