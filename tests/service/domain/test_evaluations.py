import json

import numpy as np
import pytest
from lightgbm import LGBMClassifier

from tests.support.datasets import load, tabular
from tests.support.documented import blocks
from tests.support.fixtures import register_tickets
from tests.support.servers import until
from tests.support.tickets import ticket_bugs, ticket_model, tickets


@pytest.mark.slow
def test_a_suite_on_adult_leads_from_a_planted_slice_to_its_rows(service, name, tmp_path):
    train, test = load("adult")
    flipped = np.where(train.label == ">50K", "<=50K", ">50K")
    train["label"] = train.label.mask(train.occupation == "Tech-support", flipped)
    model = tabular(LGBMClassifier(verbose=-1)).fit(train.drop(columns="label"), train.label)
    model_id = service.register(model, train, holdout=test[:5000], name=name)
    (suite := tmp_path / "suite.yaml").write_text(blocks("evaluations", "yaml")[0])

    run = service.command("evaluate", model_id, suite, "--report-bugs", "--json")
    assert run.returncode == 1, run.stderr
    checks = {check["name"]: check for check in json.loads(run.stdout)["result"]["checks"]}
    assert not checks["tech support"]["passed"]
    unseen = test[:5000].drop(columns="label")
    moved = (model.predict(unseen) != model.predict(unseen.assign(sex="Male"))).sum()
    assert checks["blind to sex"]["value"] == moved > 0

    fix = service.client.fix(model_id, bug_ids=checks["tech support"]["bug_ids"]).result
    assert {row.row["occupation"] for row in fix.ranking} == {"Tech-support"}
    assert (fix.patterns[0].column, fix.patterns[0].value) == ("occupation", "Tech-support")


@pytest.mark.slow
def test_a_saved_suite_runs_on_new_versions_and_beside_verified_fixes(service, model_id, name):
    checks = [{"name": "known", "kind": "examples", "examples": ticket_bugs()}]
    service.client.save_suite(name, checks, report_bugs=True)
    assert service.client.suite(model_id) == {"checks": checks, "report_bugs": True}

    second = register_tickets(service, name)
    [job] = until(lambda: service.client.evaluations(second))
    result = service.client.get_evaluation(job.id, wait=True).result
    assert (result.passed, len(service.client.bugs(second, "open"))) == (False, 3)

    [check] = service.client.fix(second, verify="refit", controls=0).result.verification.checks
    assert (check.value_before, check.value_after, check.passed_after) == (3, 0, True)

    service.client.save_suite(name, [{"name": "stale", "kind": "gap", "by": "gone", "max": 1}])
    fix = service.client.fix(second, verify="refit", controls=0).result
    assert "suite was not run" in fix.warnings[-1]
    service.client.delete_suite(name)
    assert service.http.get(f"/v1/models/{name}/suite").status_code == 404


def test_the_command_passes_plots_and_keeps_yaml_words_as_text(service, name, tmp_path):
    holdout = tickets(200, seed=2).assign(source=["no", "yes"] * 100)
    service.register(ticket_model(), tickets(), holdout=holdout, name=name, id_column="ticket")
    (suite := tmp_path / "suite.yaml").write_text(
        "- {name: one, kind: slice, where: {source: no, ticket: 0010}, max: 1}"
    )
    run = service.command("evaluate", name, suite, "--plot", tmp_path / "plot.svg")
    assert (run.returncode, "1 check passed" in run.stdout) == (0, True), run.stderr
    assert service.client.evaluations(name)[0].result.checks[0].failing_ids in ([], ["0010"])
    assert "Confusion matrix" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    "checks", [[{"name": "a", "kind": "eval"}], [{"name": "a", "kind": "slice"}]]
)
def test_a_malformed_check_is_refused_at_once(service, shared_model, checks):
    answer = service.post("/v1/evaluations", {"model_id": shared_model, "checks": checks})
    assert (answer.status_code, answer.json()["field"]) == (422, "checks[0]")


def test_a_check_may_report_the_bugs_that_the_others_leave_room_for(service, model_id):
    [bug] = ticket_bugs(1)
    many = [
        bug | {"id": n, "features": bug["features"] | {"hours": 90 + n}, "label": "solved"}
        for n in range(700)
    ]
    checks = [
        {"name": "many", "kind": "examples", "examples": many},
        {"name": "few", "kind": "examples", "examples": ticket_bugs()},
    ]
    result = service.client.evaluate(model_id, checks, report_bugs=True).result
    assert [len(check.bug_ids) for check in result.checks] == [700, 3]
