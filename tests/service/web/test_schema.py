"""Generated requests get no 5xx, and no answer that the specification does not describe."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.fixtures import register_tickets
from tests.support.servers import TOKEN, Service
from tests.support.tickets import ticket_bugs

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


@pytest.mark.slow
def test_schemathesis_finds_nothing(tmp_path):
    with Service(tmp_path / "data", 1) as service:
        model_id = register_tickets(service, "a")
        service.client.report_bugs(model_id, ticket_bugs())
        ids = {
            "models": model_id,
            "fixes": service.client.fix(model_id, verify="refit", controls=1).id,
            "comparisons": service.client.compare(model_id, trials=1, budgets=[5]).id,
            "evaluations": service.client.evaluate(model_id).id,
        }
        service.client.review(model_id, {"0001": "late"})
        # Real ids take the requests past the 404s. Deletions keep their generated ones.
        (tmp_path / "schemathesis.toml").write_text(
            "".join(
                f'[[operations]]\ninclude-path-regex = "^/v1/{collection}/"\n'
                f'exclude-method = "DELETE"\nparameters = {{ "path.id" = "{name}" }}\n'
                for collection, name in ids.items()
            )
        )
        run = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                *(f"{service.url}/openapi.json", f"--header=Authorization: Bearer {TOKEN}"),
                *(f"--checks={CHECKS}", "--phases=coverage,fuzzing", "--max-examples=10"),
                *("--seed=0", "--suppress-health-check=all", "--request-timeout=120"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0, run.stdout
