"""What a release stored still opens."""

import json
import shutil
from contextlib import ExitStack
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


#: In the folder 0005, these rows were relabelled and also removed by a repair. The release dropped
#: them, but a review outranks a repair. By id: the row as reviewed, and its review's microsecond.
REVIEWED = {
    10: ("-0.13,1.37,F,0", 956770),
    11: ("-0.67,0.35,F,0", 956771),
    20: ("-1.26,1.51,F,0", 956779),
    44: ("-0.75,1.69,F,0", 956799),
    45: ("-0.29,1.57,F,0", 956800),
    46: ("-0.43,-0.74,F,0", 956801),
}
COME_BACK = {
    "/v1/models/repaired:1/training-data?corrected=true": [10, 11, 20, 44, 45, 46],
    "/v1/models/repaired:3/training-data?corrected=true": [20, 44, 45, 46],
}


def as_the_release_gave_it(path, table):
    """Take the reviewed rows out of today's table, which must have each of them once."""
    lines = table.split("\r\n")
    for row in COME_BACK.get(path, []):
        lines.remove(REVIEWED[row][0])
    if path == "/v1/models/repaired:1/corrections":
        for row, (_, micro) in REVIEWED.items():
            place = lines.index(f"{row},1,0.0,admin,2026-12-29 04:18:10.{micro}+00:00,relabel,,")
            lines[place] = f"{row},1,,admin,2026-12-29 04:18:10.858185+00:00,remove,,"
    return "\r\n".join(lines)


OLDEST, *LATER = sorted((HERE / "folders").iterdir())


@pytest.mark.parametrize(
    "folder",
    [OLDEST, *(pytest.param(own, marks=pytest.mark.slow) for own in LATER)],
    ids=lambda path: path.name,
)
def test_a_stored_folder_opens_whole(folder, tmp_path):
    recorded = json.loads((folder / "answers.json").read_text())
    with Service(shutil.copytree(folder / "data", tmp_path / "data"), 1) as service:
        if queued := recorded.get("queued"):
            ranking = service.get(queued, wait=60)["result"]["ranking"]
            assert [row["training_id"] for row in ranking] == recorded["ranking"]
            service.http.delete(queued)
        for path, resource in recorded["resources"].items():
            assert known_part(service.get(path), resource) == resource, path
        for version in ("stored:1", "stored:2"):
            count = len(service.client.bugs(version, "open"))
            assert f'{{model_id="{version}"}} {count}.0' in service.http.get("/metrics").text
        for path, table in recorded["tables"].items():
            found = service.http.get(path).text
            assert (
                as_the_release_gave_it(path, found) if folder.name == "0005" else found
            ) == table
        ranking = service.client.fix("stored:1", budget=3).result.ranking
        assert [row.training_id for row in ranking] == recorded["ranking"]
        assert service.client.refit("stored:2").id == "stored:3"
        check_that_its_reviews_carry(service, recorded)


def check_that_its_reviews_carry(service, recorded):
    model, table = (
        service.http.get(f"/v1/models/stored:1/{part}").content
        for part in ("file", "training-data")
    )
    fields = {"name": "stored", "id_column": "row", "classes": ["no", "yes"]}
    later = service.register(model, table, **fields)
    path = "/v1/models/{}/training-data?corrected=true"
    corrected = service.http.get(path.format(later)).text
    assert corrected == recorded["tables"][path.format("stored:1")] != table.decode()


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
