"""`since` through the real service: its API, command line and pages."""

import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier

from modelblame_service.cli import main
from tests.support.feeds import FAULTY, FEATURES
from tests.support.gated import Gate
from tests.support.servers import TOKEN, as_bugs
from tests.support.visitor import Visitor
from tests.support.weeks import debugger, fitted, holdout, register, weeks


@pytest.fixture(scope="module")
def versions(service):
    return [register(service, "weekly", table) for table in weeks("added")[:2]]


def test_a_job_waits_for_both_versions_and_answers_as_the_library_does(service, name):
    old, new, _ = weeks("added")
    later, earlier = (register(service, name, table, wait=0) for table in (new, old))
    result = service.client.fix(later, since=earlier).result
    expected = debugger(new).fix(since=debugger(old))
    assert (result.since, result.diff) == (earlier, expected.diff)
    assert [r.training_id for r in result.ranking] == [r.training_id for r in expected.ranking]

    held = holdout()
    was, now = (fitted(t).predict(held[FEATURES]) == held.label for t in (old, new))
    rows = [*held.index[was & ~now][:2], held.index[~was & ~now][0]]
    bugs = as_bugs(held.loc[rows, [*FEATURES, "label"]])
    names = [f"holdout:{rows[0]}", "closed", "old"]
    service.client.report_bugs(later, [b | {"id": n} for b, n in zip(bugs, names, strict=True)])
    service.http.patch(
        f"/v1/models/{later}/bugs/closed", json={"status": "closed"}
    ).raise_for_status()
    found = {bug.id for bug in service.client.fix(later, since=earlier).result.bugs}
    assert found == {names[0], *(bug.id.replace(":", "::") for bug in result.bugs)}


def test_a_since_that_cannot_serve_is_refused_at_once(service, versions, name):
    old, new = versions
    values = weeks(None)[0].assign(label=lambda table: table.weight)
    other = register(service, name, values, Ridge(), holdout=None)
    renamed = register(service, name, values.assign(label=values.weight > 5), holdout=None)
    failed = service.post_model(b"no model", values, name=name).json()["id"]
    cases = [(new, since, 422) for since in (new, "weekly", other, renamed)]
    cases += [(new, "none:1", 404), (new, failed, 409), (old, "@previous", 422)]
    for model_id, since, status in cases:
        for path in ("/v1/fixes", "/v1/diagnoses"):
            answer = service.post(path, {"model_id": model_id, "since": since})
            assert (answer.status_code, answer.json()["field"]) == (status, "since")


def test_the_command_prints_what_changed_and_what_is_to_blame(service, versions):
    def run(*arguments):
        return CliRunner().invoke(main, arguments, env=service.env, catch_exceptions=False).output

    old, new = versions
    said = run("diff", new)
    assert "Since weekly:1, rows added: 500; removed: 50; relabelled: 0; edited: 0." in said
    assert "(new)" in said
    assert said.count(" added ") == 25
    assert run("fix", new, "--since", old).splitlines()[1:] == said.splitlines()[1:]
    assert f"feed is {FAULTY} and week is 2" in run("diagnose", new, "--since", old)
    assert "has no earlier version" in run("diff", old)


def test_the_page_leads_from_a_fix_to_a_diagnosis_since_the_same_version(service, versions):
    visitor = Visitor(service, TOKEN)
    page = visitor.submit(f"/models/{versions[1]}/fixes", since=versions[0]).headers["Location"]
    service.get(f"/v1{page}", wait=60)
    shown = visitor.get(page).text
    assert "500 rows added" in shown
    assert "Beside bug holdout:" in shown
    assert "<i>bug</i>" in shown
    page = visitor.submit(f"{page}/diagnoses").headers["Location"]
    result = service.client.get_diagnosis(page.split("/")[-1], wait=True).result
    assert (result.since, result.causes[0].where) == (versions[0], {"feed": FAULTY, "week": 2})
    assert "500 rows added" in visitor.get(page).text


@pytest.mark.slow
def test_a_removed_row_cannot_be_reviewed_and_no_new_bug_is_no_failure(service, name):
    table, tree = weeks(None)[0], DecisionTreeClassifier(max_depth=5, random_state=0)
    fewer = table[(table.distance < 600) | (table.label == "on time")]
    old, new, same = (register(service, name, rows, tree) for rows in (table, fewer, fewer))
    job, visitor = service.client.fix(new, since=old), Visitor(service, TOKEN)
    assert {row.change for row in job.result.ranking} == {"removed"}
    assert 'data-key="y"' not in visitor.get(f"/fixes/{job.id}").text
    decision = {"training_id": job.result.ranking[0].training_id, "label": "late"}
    assert visitor.submit(f"/fixes/{job.id}/rows/0", **decision).status_code == 422
    job = service.client.fix(same, since=new)
    assert (job.status, job.result.ranking, job.result.diff.rows) == ("succeeded", [], 0)
    assert "No bug is new" in visitor.get(f"/fixes/{job.id}").text


@pytest.mark.slow
def test_a_since_that_is_deleted_while_the_job_waits_fails_it_clearly(service, name, tmp_path):
    old, new = (register(service, name, table) for table in weeks("added")[:2])
    gate = Gate(service, tmp_path, f"{name}-gated")
    gate.start()
    gate.reached()  # The one worker of slow jobs is now held.
    asked = {"model_id": new, "since": old}
    path = service.post("/v1/diagnoses", asked, wait=0).headers["Location"]
    service.client.delete("models", old)
    gate.open()
    error = service.get(path, wait=60)["error"]
    assert (error["field"], error["value"]) == ("since", old)
    assert "has been deleted" in error["detail"]


@pytest.mark.slow
def test_rows_that_were_reviewed_on_an_earlier_version_are_not_offered_again(service, name):
    old, new, _ = weeks("edited")
    first, second = (register(service, name, table) for table in (old, new))
    ranking = service.client.fix(second, since=first).result.ranking
    service.client.review(second, {row.training_id: row.label for row in ranking})
    third = register(service, name, new.sample(frac=1, random_state=1))
    later = service.client.fix(third, since=first).result.ranking
    assert {row.change for row in later} >= {"edited"}
    assert not {row.training_id for row in later} & {row.training_id for row in ranking}


@pytest.mark.slow
def test_a_harmful_setting_is_a_cause_in_the_api_and_on_the_page(service, name):
    table = weeks(None)[0]
    register(service, name, table)
    new = register(service, name, table, LogisticRegression(C=0.001, max_iter=500))
    job = service.client.diagnose(new, since="@previous")
    [cause] = job.result.causes
    assert (cause.column, cause.proven) == ("estimator.logisticregression.C", True)
    assert cause.evidence in Visitor(service, TOKEN).get(f"/diagnoses/{job.id}").text
    assert "<svg" in service.http.get(f"/v1/diagnoses/{job.id}/plot?format=svg").text
