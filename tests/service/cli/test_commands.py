import json
import re
import subprocess
import sys

import joblib
import pytest

from tests.support.documented import assert_shown
from tests.support.servers import Service
from tests.support.tickets import ticket_bugs, ticket_errors, ticket_model, tickets


@pytest.mark.slow
def test_register_fix_and_compare_from_files(service, name, tmp_path):
    joblib.dump(ticket_model(), model := tmp_path / "model.joblib")
    tickets().assign(source="\x1b[2J[bold]x").to_csv(table := tmp_path / "table.csv", index=False)
    ticket_errors().to_csv(bugs := tmp_path / "bugs.csv", index=False)
    tickets(seed=2).to_csv(held := tmp_path / "held.csv", index=False)
    fields = ["--name", name, "--label-column", "label", "--holdout-data", held]
    assert "Table check: verified" in service.command("register", model, table, *fields).stdout

    readable = service.command("fix", name, bugs).stdout
    job = json.loads(service.command("fix", name, bugs, "--json", "--budget=4").stdout)
    assert f"\n{job['result']['ranking'][0]['training_id']} " in readable
    assert "\x1b" not in readable
    assert len(job["result"]["ranking"]) == 4

    plot = tmp_path / "plot.svg"
    compared = service.command("compare", name, "--budget=5", "--trials=2", "--plot", plot)
    assert "false_negative" in compared.stdout
    assert "<svg" in plot.read_text()


def test_a_refusal_is_one_line_and_a_failing_exit(service):
    refused = service.command_in_a_process("models", "nothing")
    assert refused.returncode == 1
    assert refused.stderr.strip().startswith("Error: There is no model 'nothing'")


def test_a_beginners_mistakes_are_explained_in_the_commands_words(service, shared_model, tmp_path):
    joblib.dump(ticket_model(), model := tmp_path / "model.joblib")
    tickets().drop(columns="team").to_csv(table := tmp_path / "table.csv", index=False)
    assert "Did you mean tickets?" in service.command("diagnose", "tikcets").stderr
    unlabelled = service.command("register", model, table, "--name", "unlabelled")
    assert "--label-column is missing" in unlabelled.stderr
    assert "Bug 1 lacks 'team'" in service.command("fix", shared_model, table).stderr


def test_a_name_does_not_export_the_model_from_before_its_refit(service, model_id, name, tmp_path):
    export = "export", name, tmp_path / "model.joblib", "--what", "model"
    assert service.command(*export).returncode == 0
    service.client.review(model_id, {"0001": "late", "0002": "solved"})
    assert f"modelblame export {name}:2 FILE" in service.command("refit", name).stdout
    assert f"the refit {name}:2, or {name}:1" in service.command(*export).stderr


@pytest.mark.slow
def test_without_redis_it_says_so_and_makes_its_own_private_token(tmp_path):
    bare = {"PATH": sys.exec_prefix}
    with Service(tmp_path / "data", 1, bare, admin_token="") as running:
        token = running.folder / "admin-token"
        assert token.stat().st_mode & 0o077 == 0
        assert running.http.get("/v1/models").status_code == 401
        running.http.headers["Authorization"] = f"Bearer {token.read_text().strip()}"
        model_id = running.register(ticket_model(), tickets())
        assert running.fix(model_id, ticket_bugs())["ranking"]
        assert model_id in running.command("models").stdout
        assert running.process.stop() == []
    assert running.process.log.read_text().count("No redis-server") == 1


@pytest.mark.slow
def test_the_demo_finds_what_it_planted_and_fixes_its_bugs():
    demo = [sys.executable, "-m", "modelblame_service", "demo"]
    said = subprocess.run(demo, capture_output=True, text=True, check=True).stdout
    assert int(re.search(r"(\d+) of the 25 blamed rows were planted", said)[1]) >= 15
    fixed, bugs = map(int, re.search(r"fixed (\d+) of (\d+) open bugs", said).groups())
    assert fixed > bugs / 2
    assert re.search(r"Wrong labels in \d+ rows where .*batch is C", said)
    assert "Proven:" in said
    before, after = map(float, re.findall(r"loss went from ([\d.]+) to ([\d.]+)\.", said)[-1])
    assert after < before
    alert = said.partition("An alert fires")[2]
    assert re.search(r"wrong unit in [\d,]+ served rows since Tuesday", alert)
    assert "in kilometres for miles" in alert
    assert "multiply distance by 0.621" in alert
    assert_shown("../README", said)
