"""PostgreSQL, Redis and an S3-compatible store on loopback."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import s3fs

from tests.integrations.outside import TOOLS
from tests.support.servers import Process, answers, free_port


@contextmanager
def postgresql(logs):
    programs, port = TOOLS / "postgresql/bin", free_port()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    url = f"postgresql://modelblame@127.0.0.1:{port}/postgres"

    def ready():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        create = [programs / "initdb", "--username=modelblame", "--auth=trust", "-EUTF8", folder]
        subprocess.run(create, user=user, cwd=folder, check=True, capture_output=True)
        command = [programs / "postgres", "-D", folder, "-h127.0.0.1", f"-p{port}", "-k", folder]
        with Process(command, logs / "postgresql.log", cwd=folder, user=user) as server:
            server.wait_for(ready)
            yield url


@contextmanager
def redis(logs):
    program, port = shutil.which("redis-server") or "valkey-server", free_port()
    with Process(
        [program, "--bind", "127.0.0.1", "--port", port, "--save", ""], logs / "redis.log"
    ):
        yield f"redis://127.0.0.1:{port}"


@contextmanager
def seaweedfs(folder: Path):
    """Yields the variables that lead a client to its bucket, modelblame."""
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    url = f"http://127.0.0.1:{ports['s3.port']}"
    keys = {"AWS_ACCESS_KEY_ID": "modelblame", "AWS_SECRET_ACCESS_KEY": "a-secret-for-tests"}
    command = [
        *("weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=40"),
        *("-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-volume.preStopSeconds=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with Process(command, folder / "seaweedfs.log", os.environ | keys, folder) as server:
        server.wait_for(lambda: answers(f"{url}/healthz"))
        key, secret = keys.values()
        s3fs.S3FileSystem(key=key, secret=secret, endpoint_url=url).mkdir("modelblame")
        yield {**keys, "AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
