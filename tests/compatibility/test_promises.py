"""What a release stored still opens."""

import json
import re
import shutil
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import pytest

from modelblame_service.store.broker import Broker
from tests.compatibility.index_layout import layout
from tests.support.servers import Service
from tests.support.tickets import ticket_bugs

HERE = Path(__file__).parent


def known_part(answer, recorded):
    """An answer without the fields that later releases have added."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: known_part(answer[key], recorded[key]) for key in recorded if key in answer}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(known_part, answer, recorded))
    return answer


#: CHANGELOG.md: "A row that a person relabelled or kept comes back if a repair had removed it."
#: In the folders that have repairs, these are such rows, by id and as they were reviewed.
REVIEWED = {
    10: "-0.13,1.37,F,0",
    11: "-0.67,0.35,F,0",
    20: "-1.26,1.51,F,0",
    44: "-0.75,1.69,F,0",
    45: "-0.29,1.57,F,0",
    46: "-0.43,-0.74,F,0",
}
COME_BACK = {"repaired:1": [10, 11, 20, 44, 45, 46], "repaired:3": [20, 44, 45, 46]}


def version_in(path):
    return path.removeprefix("/v1/models/").split("/")[0]


def removal_in(repairs):
    [removal] = (own for own in repairs["items"] if own["where"]["feed"] == "F")
    return removal


def resource_as_released(path, resource):
    """Count the rows that come back among those of the repair that had removed them."""
    if path.endswith("/repairs"):
        removal_in(resource)["rows"] += len(COME_BACK.get(version_in(path), []))
    return resource


def table_as_released(path, table, recorded):
    """Undo the announced differences in today's table. Each must be there, and only once."""
    lines, rows = table.split("\r\n"), COME_BACK.get(version_in(path), [])
    if not path.endswith("/corrections"):
        for row in rows:
            lines.remove(REVIEWED[row])
        return "\r\n".join(lines)

    def author(decision):
        return f"admin,{datetime.fromisoformat(decision['created_at']).isoformat()}"

    reviews, repairs = (
        recorded["resources"][path.replace("corrections", part)] for part in ("reviews", "repairs")
    )
    for row in rows:
        [review] = (own for own in reviews["items"] if own["training_id"] == str(row))
        place = lines.index(f"{row},1,0,{author(review)},relabel,,")
        lines[place] = f"{row},1,,{author(removal_in(repairs))},remove,,"
    # CHANGELOG.md: "ISO 8601 times with a `T` in CSV" and "whole labels without `.0`".
    table = re.sub(r"(,admin,[\d-]{10})T", r"\1 ", "\r\n".join(lines))
    return re.sub(r"(?m)^(\d+,[01],[01]),admin,", r"\1.0,admin,", table)


OLDEST, *LATER = sorted((HERE / "folders").iterdir())


@pytest.mark.parametrize(
    "folder",
    [OLDEST, *(pytest.param(own, marks=pytest.mark.slow) for own in LATER)],
    ids=lambda path: path.name,
)
def test_a_stored_folder_opens_whole(folder, tmp_path):
    recorded = json.loads((folder / "answers.json").read_text())
    with Service(shutil.copytree(folder / "data", tmp_path / "data"), 1) as service:
        rankings = []
        if queued := recorded.get("queued"):
            rankings.append(ids_in(service.get(queued, wait=60)["result"]))
            service.http.delete(queued)
        for path, resource in recorded["resources"].items():
            found = resource_as_released(path, service.get(path))
            assert known_part(found, resource) == resource, path
        for version in ("stored:1", "stored:2"):
            count = len(service.client.bugs(version, "open"))
            assert f'{{model_id="{version}"}} {count}.0' in service.http.get("/metrics").text
        for path, table in recorded["tables"].items():
            assert table_as_released(path, service.http.get(path).text, recorded) == table, path
        rankings.append(ids_in(service.fix("stored:1", None, budget=3)))
        # A release may order the rows that help in another way, but they are the same rows.
        assert set(recorded["ranking"]) <= set(ids_in(service.fix("stored:1", None, limit=10)))
        check_that_its_decisions_are_in_the_history(service)
        assert service.client.refit("stored:2").id == "stored:3"
        later = register_again(service)
        path = "/v1/models/{}/training-data?corrected=true"
        corrected = service.http.get(path.format(later)).text
        assert corrected == recorded["tables"][path.format("stored:1")]
        assert corrected != service.http.get(f"/v1/models/{later}/training-data").text
        afresh = ids_in(service.fix(later, None, budget=3))
        assert all(ranking == afresh for ranking in rankings)


def ids_in(result):
    return [row["training_id"] for row in result["ranking"]]


def check_that_its_decisions_are_in_the_history(service):
    """Each once, though later versions hold copies."""
    client = service.client
    for name in {model.name for model in client.models()}:
        versions = [model.id for model in client.models(name)]
        held = [own for v in versions for own in (*client.reviews(v), *client.repairs(v))]
        made = {("decided", own.id, own.reviewer, own.created_at) for own in held}
        undone = {("undid", own.id, own.undone_by, own.undone_at) for own in held if own.undone_at}
        events = [own for own in client.history(name) if own.kind in ("review", "repair")]
        assert sum(own.count for own in events) == len(made | undone) > 0
        told = {(own.action, own.subject_id, own.person) for own in events}
        assert told <= {own[:3] for own in made | undone}
        times = [own.created_at for own in events]
        assert times == sorted(times, reverse=True)


def register_again(service):
    """The same model and table, to which the stored reviews carry."""
    model, table = (
        service.http.get(f"/v1/models/stored:1/{part}").content
        for part in ("file", "training-data")
    )
    fields = {"name": "stored", "id_column": "row", "classes": ["no", "yes"]}
    return service.register(model, table, **fields)


@pytest.mark.filterwarnings("ignore")
def test_a_part_of_the_index_whose_classes_change_gets_a_new_format_number():
    recorded = json.loads((HERE / "index_layout.json").read_text())
    for name, current in layout().items():
        assert current == recorded[name], f"Raise FORMATS[{name!r}], then write index_layout.json."


def test_a_job_that_an_earlier_release_queued_runs_whatever_function_it_names(service, model_id):
    """Such a message outlives an upgrade in a Redis of the operator's own."""
    workers = service.children("modelblame_worker")
    [redis] = service.children("redis") + service.children("valkey")
    queue = Broker(f"unix://{redis.cwd()}/redis.sock").queue("quick")
    with ExitStack() as stack:
        for worker in workers:
            worker.suspend()
            stack.callback(worker.resume)
        # The first two may go to the workers' pending reads.
        paths = [service.post_fix(model_id, ticket_bugs(), 0).headers["Location"] for _ in range(3)]
        for message in (messages := queue.jobs):
            message.func_name = "modelblame_worker.runner.run_job"
            message.save()
    assert messages
    assert [service.get(path, wait=60)["status"] for path in paths] == ["succeeded"] * 3
