"""Tables by URI, on a real S3 server that also holds the artifacts."""

import pytest

from tests.integrations import stores
from tests.support.sources import Lake, TablesByUri
from tests.support.tickets import tickets


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with stores.seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as env:
        options = {
            "key": env["AWS_ACCESS_KEY_ID"],
            "secret": env["AWS_SECRET_ACCESS_KEY"],
            "endpoint_url": env["AWS_ENDPOINT_URL"],
        }
        folder, root = tmp_path_factory.mktemp("lake") / "data", "s3://modelblame"
        with Lake.served(folder, root, options, env, artifacts_url=f"{root}/artifacts") as served:
            yield served


class TestOnS3(TablesByUri):
    pass


def test_a_prefix_holds_in_its_own_bucket_and_store_only(lake):
    for uri in ("s3://modelblame2/ok/a.parquet", "/modelblame/ok/a.parquet"):
        assert lake.refusal(uri).status == 403


def test_the_objects_that_stand_for_folders_are_no_parts(lake, name):
    lake.put("ok/marked/week=1/part-0.parquet", tickets())
    lake.put("ok/marked/week=1_$folder$", b"")
    lake.files.call_s3("put_object", Bucket="modelblame", Key="ok/marked/")
    assert lake.export(lake.register(name, f"{lake.root}/ok/marked").id).week.eq(1).sum() == 300
