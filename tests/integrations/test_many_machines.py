"""Two APIs and three workers that share only Redis, PostgreSQL and an S3-compatible store."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier
from types import SimpleNamespace

import psutil
import pytest
import s3fs
from lightgbm import LGBMClassifier

from tests.integrations import stores
from tests.integrations.outside import TOOLS
from tests.support.datasets import tabular
from tests.support.fixtures import register_tickets
from tests.support.gated import Gate
from tests.support.servers import (
    TOKEN,
    Api,
    Service,
    answers,
    environment,
    free_port,
    modelblame_process,
    until,
)
from tests.support.tickets import FEATURES, served_tickets, ticket_bugs, ticket_model, tickets

OLDER = TOOLS / "older-scikit-learn/bin/python"
OWN_CODE = "def halve(frame):\n    return frame[['hours']].fillna(0) / 2\n"
TRAIN = """
import joblib, own_code, pandas
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
table = pandas.read_parquet("table.parquet")
boosting = GradientBoostingClassifier(random_state=0)
model = make_pipeline(FunctionTransformer(own_code.halve), boosting)
joblib.dump(model.fit(table[["hours"]], table.label), "older.joblib")
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "own_code.py").write_text(OWN_CODE)
    with ExitStack() as stack:
        bucket = stack.enter_context(stores.seaweedfs(tmp_path_factory.mktemp("seaweedfs")))
        shared = {
            "admin_token": TOKEN,
            "database_url": stack.enter_context(stores.postgresql(folder)),
            "redis_url": stack.enter_context(stores.redis(folder)),
            "artifacts_url": "s3://modelblame",
            "lease_seconds": 5,
            "cache_bytes": 1,
        }

        def machine(name, arguments, python=sys.executable, **more):
            env = environment(data_dir=str(folder / name), **shared) | bucket | more
            log = folder / f"{name}.log"
            return stack.enter_context(modelblame_process(arguments, log, env, python))

        ports = free_port(), free_port()
        servers = [machine(f"api-{port}", ["api", "--port", port]) for port in ports]
        workers = [machine(f"worker-{number}", ["worker"]) for number in range(2)]
        machine("older", ["worker", "--runtime=older"], OLDER, PYTHONPATH=str(folder))
        apis = [Api(f"http://127.0.0.1:{port}") for port in ports]
        for server, api in zip(servers, apis, strict=True):
            server.wait_for(lambda api=api: answers(f"{api.url}/readyz"))
        for worker in workers:
            worker.wait_for(lambda worker=worker: "worker ready" in worker.log.read_text())
        objects = s3fs.S3FileSystem(
            key=bucket["AWS_ACCESS_KEY_ID"],
            secret=bucket["AWS_SECRET_ACCESS_KEY"],
            endpoint_url=bucket["AWS_ENDPOINT_URL"],
            use_listings_cache=False,
        )
        yield SimpleNamespace(apis=apis, workers=workers, folder=folder, bucket=objects)


def test_many_machines_rank_as_one_does(cluster, tmp_path):
    table, (first, second) = tickets(), cluster.apis
    boosted = tabular(LGBMClassifier(verbose=-1)).fit(table[FEATURES], table.label)
    with Service(tmp_path / "data", 1) as single:
        for name, model in (("linear", ticket_model()), ("boosted", boosted)):
            for api in (single, first):
                api.register(model, table, name=name, id_column="ticket")
            for method in ("analytic", "euclidean"):
                expected = single.fix(name, ticket_bugs(), method=method)
                for api in (second, first, second):
                    assert api.fix(name, ticket_bugs(), method=method) == expected
    assert all("job started" in worker.log.read_text() for worker in cluster.workers)
    assert not list(cluster.folder.glob("*/modelblame.db"))
    for cache in cluster.folder.glob("*/cache"):
        assert len({file.parent for file in cache.glob("*/*")}) <= 1


def test_the_loop_runs_across_both_apis(cluster, tmp_path):
    first, second = cluster.apis
    model_id = register_tickets(first, "loop")
    second.client.report_bugs(model_id, ticket_bugs())
    changes = {c.training_id: c.new_label for c in first.client.fix(model_id).result.fix.changes}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda api: api.client.review(model_id, changes), cluster.apis))
    assert len(first.client.reviews(model_id)) == 2 * len(changes)
    refit = second.client.refit(model_id)
    assert refit.result.refit.bugs_fixed == len(first.client.bugs(refit.id, "fixed")) > 0
    first.client.save_training_data(refit.id, tmp_path / "corrected.csv")
    assert 'modelblame_open_bugs{model_id="loop:1"} 3' in second.http.get("/metrics").text
    first.client.delete("models", refit.id)
    assert second.http.get(f"/v1/models/{refit.id}").status_code == 404


def test_traffic_is_sent_labelled_merged_and_forgotten_across_both_apis(cluster):
    first, second = (api.client for api in cluster.apis)
    model_id, log = register_tickets(cluster.apis[0], "served"), served_tickets(200, days=2)
    for start in range(0, 200, 5):
        for client in (first, second):
            client.send_traffic(model_id, log.drop(columns="label")[start : start + 5])
    wrong = log.label != log.prediction
    assert second.send_traffic(model_id, log[["ticket", "label"]]).added == wrong.sum()
    until(lambda: len(cluster.bucket.glob("modelblame/traffic-*/*")) <= 2 * 16, pause=0.5)
    days = first.traffic(model_id).periods
    assert [(day.rows, day.labelled_rows) for day in days] == [(100, 100)] * 2
    assert second.forget_traffic(model_id, {"team": "ops"}).rows == (log.team == "ops").sum()
    assert first.traffic(model_id).total.error_rate == wrong[log.team != "ops"].mean()
    assert not list(cluster.folder.glob("*/cache/traffic-*"))
    first.delete("models", model_id)
    assert not cluster.bucket.glob("modelblame/traffic-*/*")


def test_of_two_reviewers_who_decide_the_same_rows_at_once_one_is_told_of_the_other(cluster):
    model_id, together = register_tickets(cluster.apis[0], "contested"), Barrier(2)

    def decide(api, label, rows):
        decisions = [{"training_id": row, "label": label, "supersedes": None} for row in rows]
        together.wait()
        return api.post(f"/v1/models/{model_id}/reviews", {"decisions": decisions}).status_code

    labels, expected = ["late", "solved"], {}
    with ThreadPoolExecutor(2) as pool:
        for start in range(0, 100, 5):
            rows = list(tickets().ticket[start : start + 5])
            statuses = list(pool.map(decide, cluster.apis, labels, [rows, rows[::-1]]))
            assert sorted(statuses) == [201, 409]
            expected |= dict.fromkeys(rows, labels[statuses.index(201)])
    stored = cluster.apis[1].client.reviews(model_id)
    assert sorted((review.training_id, review.label) for review in stored) == [*expected.items()]


def test_a_runtime_serves_another_scikit_learn_and_the_users_own_code(cluster):
    api, table = cluster.apis[0], tickets()
    table.to_parquet(cluster.folder / "table.parquet")
    subprocess.run([OLDER, "-c", TRAIN], cwd=cluster.folder, check=True)
    model = (cluster.folder / "older.joblib").read_bytes()
    assert "scikit-learn==1.6" in api.post_model(model, table).json()["error"]["detail"]

    job = api.post_model(model, table, 240, name="older", runtime="older").json()
    assert (job["result"]["table_check"], job["result"]["warnings"]) == ("verified", [])
    assert api.fix("older", ticket_bugs(), verify="refit")["verification"]["reproduced"]


def test_another_machine_takes_over_from_one_that_dies(cluster, tmp_path):
    gate = Gate(cluster.apis[0], tmp_path)
    path = gate.start()
    psutil.Process(gate.reached()).parent().kill()
    gate.reached()
    gate.open()
    assert cluster.apis[1].get(path, wait=120)["result"]["verification"]["bugs_fixed"] == 3
