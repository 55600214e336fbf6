"""Tables by URI, on a local disk."""

import json
import os
from pathlib import Path

import joblib
import pytest

from modelblame import InputError, ServiceError
from modelblame_service.problems import Forbidden, Unavailable
from modelblame_service.settings import load_settings
from modelblame_service.store.sources import Source
from tests.support.sources import Lake, TablesByUri
from tests.support.tickets import served_tickets, ticket_model, tickets


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    with Lake.served(folder / "data", str(folder), {"auto_mkdir": True}) as served:
        yield served


@pytest.mark.slow
class TestOnDisk(TablesByUri):
    pass


@pytest.mark.slow
def test_a_link_is_followed_only_within_the_prefixes(lake, name):
    inside, outside = lake.put("spare/a.parquet", tickets()), lake.put("out/a.parquet", tickets())
    ok = Path(lake.put("ok/linked/part-0.parquet", tickets())).parents[1]
    (ok / "latest").symlink_to(inside)
    assert lake.register(name, (ok / "latest").as_uri()).result.rows == 300

    (ok / "file").symlink_to(outside)
    (ok / "folder").symlink_to(Path(outside).parent)
    (ok / "linked/part-1.parquet").symlink_to(outside)
    for leaving in ("file", "folder", "folder/a.parquet", "folder/absent.parquet", "linked"):
        problem = lake.refusal(ok / leaving)
        assert (problem.status, "leads outside" in str(problem)) == (403, True), leaving


@pytest.mark.slow
def test_traffic_by_uri_keeps_its_partitions(lake, name):
    lake.register(name, lake.put("ok/training.parquet", tickets()))
    log = served_tickets(40, days=2)
    for source, rows in log.groupby("source"):
        part = lake.put(f"ok/log/source={source}/0.parquet", rows.drop(columns="source"))
    assert lake.service.client.send_traffic(name, data_uri=str(Path(part).parents[1])).rows == 40
    by_phone = lake.service.client.traffic(name, where={"source": "phone"})
    assert by_phone.total.rows == (log.source == "phone").sum()
    with pytest.raises(ServiceError, match="leads outside"):
        lake.service.client.send_traffic(name, data_uri=lake.put("out/log.parquet", log))


def test_a_prefix_may_itself_be_a_link_and_a_loop_is_refused(tmp_path):
    (real := tmp_path / "real").mkdir()
    (real / "part-0.parquet").write_bytes(b"rows")
    (mount := tmp_path / "mount").symlink_to(real)
    source = Source([str(mount)], str(mount), "uri")
    assert [file.part for file in source.files()] == ["part-0.parquet"]
    (real / "again").symlink_to(real)
    with pytest.raises(InputError, match="twice"):
        source.files()


def test_a_file_that_changes_after_it_was_listed_is_not_copied(tmp_path):
    (ok := tmp_path / "ok").mkdir()
    (path := ok / "table").write_bytes(b"rows")
    [file] = (source := Source([str(ok)], str(path), "uri")).files()
    path.write_bytes(b"more rows")
    with pytest.raises(Unavailable, match="changed"):
        source.copy(file, tmp_path / "copy")
    (tmp_path / "other").write_bytes(b"rows")
    path.unlink()
    path.symlink_to(tmp_path / "other")
    with pytest.raises(Forbidden):
        source.copy(file, tmp_path / "copy")


def test_a_pipe_is_refused_without_waiting_on_it(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="cannot be read"):
        Source([str(tmp_path)], str(pipe), "uri").files()


def test_with_the_setting_unset_no_uri_is_read(service, shared_model, tmp_path):
    tickets().to_parquet(path := tmp_path / "table.parquet")
    for answer in (
        service.post_model(ticket_model(), None, training_data_uri=str(path)),
        service.post_model(ticket_model(), tickets(), holdout_data_uri=path.as_uri()),
        service.http.put(f"/v1/models/{shared_model}/holdout", data={"holdout_data_uri": path}),
    ):
        assert answer.status_code == 403
        assert "MODELBLAME_DATA_SOURCES is not set" in answer.json()["detail"]


@pytest.mark.slow
def test_a_table_comes_in_exactly_one_way(lake):
    uri = lake.put("ok/table.parquet", tickets())
    both = lake.service.post_model(ticket_model(), tickets(), training_data_uri=uri)
    neither = lake.service.post_model(ticket_model(), None)
    assert [answer.status_code for answer in (both, neither)] == [422, 422]
    with pytest.raises(InputError, match="training_data_uri"):
        lake.service.client.register(ticket_model(), "s3://a/b", name="a", label_column="label")


@pytest.mark.slow
def test_the_commands_take_uris(lake, name, tmp_path):
    joblib.dump(ticket_model(), model := tmp_path / "model.joblib")
    uri, run = lake.put("ok/table.parquet", tickets()), lake.service.command
    lake.service.client.review(lake.register(name, uri).id, {"0001": "late"})
    register = ["register", model, "--name", name, "--label-column=label", "--id-column=ticket"]
    assert "Give either TRAINING_DATA or" in run(*register).stderr
    done = run(*register, "--training-data-uri", uri, "--no-carry-reviews", "--json")
    assert json.loads(done.stdout)["result"]["rows"] == 300
    assert lake.service.client.reviews(f"{name}:2") == []
    fresh = lake.put("ok/fresh.parquet", tickets(seed=2))
    assert "judged on these 300 rows" in run("holdout", name, "--holdout-data-uri", fresh).stdout


@pytest.mark.parametrize("spelt", ["/data/a, s3://b/c,", '["/data/a", "s3://b/c"]'])
def test_the_setting_is_json_or_has_commas(monkeypatch, spelt):
    monkeypatch.setenv("MODELBLAME_DATA_SOURCES", spelt)
    assert load_settings().data_sources == ["/data/a", "s3://b/c"]


@pytest.mark.parametrize("spelt", ["data", "s3://", "s3://me:hunter2@b", "/a/..", '["/a"', '[""]'])
def test_a_wrong_prefix_stops_the_service_from_starting(monkeypatch, spelt):
    monkeypatch.setenv("MODELBLAME_DATA_SOURCES", spelt)
    with pytest.raises(InputError, match="MODELBLAME_DATA_SOURCES") as refused:
        load_settings()
    assert "hunter2" not in str(refused.value)
