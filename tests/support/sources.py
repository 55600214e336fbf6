"""What must hold of tables by URI in any store. Each store's tests inherit these."""

import io
from contextlib import contextmanager

import fsspec
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from modelblame import ServiceError
from tests.support.servers import Service
from tests.support.tickets import ticket_bugs, ticket_model, tickets

MOST_ROWS, MOST_BYTES = 1000, 200_000


class Lake:
    """A service that may read the folder `ok` under a root, and a way to write there."""

    def __init__(self, service, root, options):
        self.service, self.root = service, root
        self.files = fsspec.url_to_fs(root, **options)[0]

    @classmethod
    @contextmanager
    def served(cls, folder, root, options, env=None, **settings):
        settings |= {"max_rows": MOST_ROWS, "max_upload_bytes": MOST_BYTES}
        with Service(folder, 1, env, data_sources=f"{root}/spare, {root}/ok", **settings) as api:
            yield cls(api, root, options)

    def put(self, name, content):
        if isinstance(content, pd.DataFrame):
            content = content.to_parquet(index=False)
        self.files.pipe_file(uri := f"{self.root}/{name}", content)
        return uri

    def register(self, name, uri, **fields):
        fields |= {"name": name, "label_column": "label", "id_column": "ticket"}
        return self.service.client.register(ticket_model(), training_data_uri=uri, **fields)

    def refusal(self, uri):
        with pytest.raises(ServiceError) as refused:
            self.register("refused", uri)
        return refused.value

    def export(self, model_id):
        path = f"/v1/models/{model_id}/training-data?format=parquet"
        return pd.read_parquet(io.BytesIO(self.service.http.get(path).content))


class TablesByUri:
    """Needs the fixture `lake`."""

    def test_a_version_keeps_its_own_copy(self, lake, name):
        client, fresh = lake.service.client, tickets(80, seed=2).to_csv(index=False).encode()
        uris = lake.put("ok/week 1.parquet", tickets()), lake.put("ok/test.csv", fresh)
        job = lake.register(name, uris[0], holdout_data_uri=uris[1])
        assert (job.result.table_check, job.holdout.rows) == ("verified", 80)
        uploaded = lake.service.register(ticket_model(), tickets(), id_column="ticket")

        lake.put("ok/week 1.parquet", tickets(50, seed=9))
        lake.files.rm_file(uris[1])
        assert_frame_equal(lake.export(job.id), tickets())
        assert lake.service.fix(job.id, ticket_bugs()) == lake.service.fix(uploaded, ticket_bugs())
        assert client.evaluate(job.id).result.rows == 80
        assert_frame_equal(lake.export(client.refit(job.id).id), tickets())

    def test_a_partitioned_folder_is_one_table(self, lake, name):
        for team, rows in tickets().groupby("team"):
            for number, part in ((10, rows[:20]), (9, rows[20:])):
                lake.put(f"ok/parts/team={team}/part-{number}.parquet", part.drop(columns="team"))
        for ignored in ("_SUCCESS", "team=web/.part-9.crc", "_temporary/0/part-0.parquet"):
            lake.put(f"ok/parts/{ignored}", b"unfinished")
        lake.put("ok/parts-of-another/part-0.parquet", tickets(5))

        job = lake.register(name, f"{lake.root}/ok/parts")
        assert job.result.table_check == "verified"
        expected = tickets().sort_values("team", kind="stable", ignore_index=True)
        assert_frame_equal(lake.export(job.id)[expected.columns], expected)
        with pytest.raises(ServiceError, match="300 of 300 holdout rows repeat"):
            lake.service.client.set_holdout(job.id, holdout_data_uri=f"{lake.root}/ok/parts/")

    @pytest.mark.parametrize(
        ("named", "log", "kind"),
        [
            ("logged/day=1", "logged/_delta_log/0.json", "Delta"),
            ("frozen/data", "frozen/metadata/v1.metadata.json", "Iceberg"),
        ],
    )
    def test_a_folder_inside_a_table_with_a_log_is_refused(self, lake, named, log, kind):
        lake.put(f"ok/{named}/part-0.parquet", tickets())
        lake.put(f"ok/{log}", b"{}")
        assert kind in str(lake.refusal(f"{lake.root}/ok/{named}"))

    @pytest.mark.parametrize(
        "uri",
        [
            "{root}/ok2/table.parquet",
            "{root}/ok/../ok2/table.parquet",
            "{root}/ok/%2e%2e/ok2/table.parquet",
            "{root}",
            "simplecache::{root}/ok/table.parquet",
            "{root}/ok/table.parquet::{root}/ok2/table.parquet",
            "ok/table.parquet",
            "memory://ok/table.parquet",
        ],
    )
    def test_nothing_outside_a_prefix_is_read(self, lake, uri):
        lake.put("ok/table.parquet", tickets())
        lake.put("ok2/table.parquet", tickets())
        problem = lake.refusal(uri.format(root=lake.root))
        assert problem.status == 403
        assert "MODELBLAME_DATA_SOURCES" in str(problem)

    @pytest.mark.parametrize("name", ["absent.parquet", "tab*.parquet", "tab"])
    def test_a_name_is_neither_a_pattern_nor_a_beginning(self, lake, name):
        lake.put("ok/table.parquet", tickets())
        problem = lake.refusal(f"{lake.root}/ok/{name}")
        assert problem.status == 422
        assert "No such file" in str(problem)

    @pytest.mark.parametrize(
        ("folder", "extra", "content", "status", "words"),
        [
            ("notes", "notes.txt", b"not a table", 422, "notes.txt"),
            ("delta", "_delta_log/0.json", b"{}", 422, "Delta"),
            ("hudi", ".hoodie/hoodie.properties", b"a=b", 422, "Hudi"),
            ("long", "part-1.parquet", tickets(MOST_ROWS - 299), 413, "MAX_ROWS"),
            ("large", "part-1.parquet", bytes(MOST_BYTES - 1), 413, "MAX_UPLOAD_BYTES"),
        ],
        ids=lambda value: value if isinstance(value, str) else "",
    )
    def test_a_folder_is_judged_whole(self, lake, folder, extra, content, status, words):
        lake.put(f"ok/{folder}/part-0.parquet", tickets())
        lake.put(f"ok/{folder}/{extra}", content)
        problem = lake.refusal(f"{lake.root}/ok/{folder}")
        assert problem.status == status
        assert words in str(problem)

    def test_a_folder_with_no_parts_is_empty(self, lake):
        lake.put("ok/empty/_SUCCESS", b"")
        assert "is empty" in str(lake.refusal(f"{lake.root}/ok/empty"))
