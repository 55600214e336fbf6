import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression

from modelblame.errors import InputError
from modelblame_service.cli import main
from tests.support.feeds import register_misserved, register_with_useful_copies


def readings(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)), columns=["x", "y"])
    return table.assign(label=(table.x + table.y + random.normal(0, 0.3, rows) > 0).astype(int))


def flipped_feed():
    table = readings(400, 0).assign(feed=list("ABCF") * 100)
    return table.assign(label=table.label.where(table.feed != "F", 1 - table.label))


def register(service, table):
    model = LogisticRegression().fit(table[["x", "y"]], table.label)
    return service.register(model, table, holdout=readings(300, 1))


@pytest.fixture
def run(service):
    def run(*arguments, exit_code=0):
        done = CliRunner().invoke(
            main, [*map(str, arguments)], env=service.env, catch_exceptions=False
        )
        assert done.exit_code == exit_code, done.output
        return done.output

    return run


@pytest.fixture
def model_id(service):
    return register(service, flipped_feed())


def test_the_command_that_a_diagnosis_prints_repairs_the_table(run, model_id, tmp_path):
    said = run("diagnose", model_id, "--plot", plot := tmp_path / "causes.svg")
    assert "1. Wrong labels in 100 rows where feed is F." in said
    assert "<svg" in plot.read_text()
    diagnosis = said.split(":")[0]
    assert diagnosis in run("diagnoses", "--model", model_id)
    assert run("diagnoses", diagnosis) == said

    accept = re.search(r"Accept: modelblame (.*)", said)[1].split()
    assert "no cause 9" in run(*accept[:-1], 9, exit_code=1)
    assert "In 100 rows where feed is F: relabel 0 as 1, 1 as 0." in run(*accept)
    run("export", model_id, table := tmp_path / "table.csv")
    assert pd.read_csv(table).label.equals(readings(400, 0).label)

    refit = run("refit", model_id)
    assert "Retrained with 100 corrections" in refit
    newer = refit.split(": ")[0]
    assert f"is of {model_id}" in run("repair", newer, *accept[2:], exit_code=1)
    run("delete", "diagnoses", diagnosis)
    assert diagnosis not in run("diagnoses", "--model", model_id)


def test_a_serving_cause_says_what_to_change_and_cannot_be_accepted(run, service, name):
    said = run("diagnose", model_id := register_misserved(service, name))
    assert "Change upstream: multiply weight by 0.001. Leave the training table alone." in said
    assert "Accept:" not in said
    diagnosis = said.split(":")[0]
    [cause] = service.client.get_diagnosis(diagnosis).result.causes
    assert cause.examples
    assert set(cause.examples) <= {bug.id for bug in service.client.bugs(model_id)}

    assert "no repair to accept" in run("repair", model_id, "--diagnosis", diagnosis, exit_code=1)
    with pytest.raises(InputError, match="correction upstream"):
        service.client.repair(model_id, cause.repair)
    headers = {"Content-Type": "application/json"}
    answer = service.http.post(f"/v1/models/{model_id}/repairs", content="null", headers=headers)
    assert (answer.status_code, "correction upstream" in answer.json()["detail"]) == (422, True)
    assert service.client.repairs(model_id) == []


def test_a_lead_whose_repair_raised_the_loss_is_not_offered(run, service, name):
    said = run("diagnose", model_id := register_with_useful_copies(service, name))
    assert "Found 1 lead, and no proven cause." in said
    assert "1. Lead: possibly duplicates" in said
    assert "Accept:" not in said
    refusal = run("repair", model_id, "--diagnosis", said.split(":")[0], exit_code=1)
    assert "raised the holdout's loss" in refusal


def test_holdout_rows_with_the_fault_are_mended_for_the_proof_and_the_refit(run, service, name):
    table = flipped_feed()
    holdout = readings(400, 1).assign(feed=table.feed)
    holdout["label"] = holdout.label.where(holdout.feed != "F", 1 - holdout.label)
    model = LogisticRegression().fit(table[["x", "y"]], table.label)
    said = run("diagnose", model_id := service.register(model, table, name=name, holdout=holdout))
    assert "Unexplained: " in said
    assert (mended := "have a repaired fault too: 100 mended.") in said
    run("repair", model_id, "--diagnosis", said.split(":")[0])
    assert "Refit it." in run("diagnose", model_id)
    refit = run("refit", model_id)
    assert mended in refit
    assert "The new model is worse." not in refit


def test_repairs_and_removals_by_hand_reach_the_refit_unless_undone(run, model_id):
    def repair(feed, *action):
        where = json.dumps({"feed": feed})
        return json.loads(run("repair", model_id, "--where", where, *action, "--json"))["id"]

    repair("F", "--remove")
    repair("A", "--scale", "x", "-0.5")
    undone = repair("B", "--relabel", 0, 1)
    listed = run("repairs", model_id, "--undo", undone)
    assert re.search(r"feed is A +multiply x by -0.5 +100 ", listed)
    assert re.search(rf"{undone} +feed is B +relabel 0 as 1 .* UTC +admin", listed)
    assert run("remove-rows", model_id, 1, 2).count("(removed)") == 2
    assert "Retrained with 102 rows removed and 100 rows scaled" in run("refit", model_id)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--scale x 1.8 --add x -32", "multiply x by 1.8 and subtract 32 from x"),
        ("--swap y x", "swap x and y"),
        ("--recode feed A B", "recode A as B in feed"),
        ("--fill feed null --fill y 3", "empty feed and set y to 3"),
        ("--weight 9.5", "multiply their weight by 9.5"),
        ("--shift-labels -2", "give each the label of the group's row 2 places after it"),
        ("--reviews 0 1 --reviews 1 0", "give 2 of them new labels"),
    ],
)
def test_each_action_has_its_flags(run, service, model_id, flags, said):
    output = run("repair", model_id, "--where", "{}", *flags.split())
    service.client.undo_repair(model_id, service.client.repairs(model_id)[0].id)
    assert said in output


def test_a_carried_repair_made_again_touches_only_the_new_rows(run, service, name, tmp_path):
    table = flipped_feed()
    model = LogisticRegression().fit(table[["x", "y"]], table.label)
    first = service.register(model, table[:300], name=name)
    repair = service.client.repair(first, where={"feed": "A"}, scale={"x": 2})
    second = service.register(model, table, name=name)
    assert "In 25 rows where feed is A" in run("repair", second, "--again", repair.id)
    run("export", second, exported := tmp_path / "table.csv")
    assert np.allclose(pd.read_csv(exported).x, table.x.mask(table.feed == "A", 2 * table.x))


def test_a_refit_says_what_it_learned_and_exports_it(run, model_id, tmp_path):
    truth = readings(400, 0).label[:80].rename_axis("training_id")
    truth.to_csv(reviews := tmp_path / "reviews.csv")
    run("review", model_id, reviews)
    said = run("refit", model_id, "--learn-from-reviews")
    chosen = int(re.search(r"unreviewed rows and chose (\d+)", said)[1])
    run("export", said.split(": ")[0], path := tmp_path / "learned.csv", "--what=learned")
    assert pd.read_csv(path).made_by.tolist() == ["model"] * chosen


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("--remove", "or else --where"),
        ("--where {}", "or else --where"),
        ("--where {} --remove --deduplicate", "with one of"),
        ("--where {} --remove --cause 2", "Give --diagnosis"),
        ("--diagnosis d --remove", "Give --diagnosis"),
        ("--where feed=F --remove", "Give a JSON object"),
        ("--where [] --remove", "Give a JSON object"),
        ("--where {} --scale x 2 --scale x 3", "only once"),
        ("--where {} --weight 2 --weight 3", "only once"),
    ],
)
def test_a_repair_that_is_unclear_is_refused(run, arguments, remedy):
    assert remedy in run("repair", "any:1", *arguments.split(), exit_code=2)
