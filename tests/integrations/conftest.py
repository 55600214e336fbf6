import os

import pytest

from tests.integrations.outside import Studio, mlflow_server
from tests.support.documented import variables
from tests.support.servers import Service, free_port

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Both take long to start, so they start together."""
    with (
        Studio(tmp_path_factory.mktemp("label-studio")) as studio,
        mlflow_server(tmp_path_factory.mktemp("mlflow")) as tracking,
    ):
        yield studio.sign_in(), tracking.ready()


@pytest.fixture(scope="session")
def studio(servers):
    return servers[0]


@pytest.fixture(scope="session")
def addresses(servers):
    """What the docs' examples stand for here."""
    studio, tracking = servers
    return {
        "http://modelblame:8000": f"http://127.0.0.1:{free_port()}",
        "http://mlflow:5000": tracking.url,
        "http://label-studio:8080": studio.url,
        "a-personal-access-token": studio.token,
    }


@pytest.fixture(scope="session")
def mlflow(addresses):
    import mlflow

    mlflow.set_tracking_uri(addresses["http://mlflow:5000"])
    return mlflow


@pytest.fixture(scope="session")
def service(addresses, tmp_path_factory):
    env = variables("mlflow", addresses) | variables("label-studio", addresses)
    port = addresses["http://modelblame:8000"].rpartition(":")[2]
    with Service(tmp_path_factory.mktemp("service") / "data", env=env, port=port) as running:
        yield running
