"""Real servers on loopback, each in a folder of its own."""

import io
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import joblib
import pandas as pd
import psutil
from click.testing import CliRunner

import modelblame
from modelblame_service.cli import main

ROOT = Path(__file__).parents[2]
TOKEN = "an-admin-token-for-tests"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60, pause=0.05):
    """The condition's first true value. The time allowed is a guard, never a measure of speed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s: {condition}")
        time.sleep(pause)
    return value


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, timeout=30).is_success
    return False


def environment(**settings):
    """This process's environment, with only these modelblame settings."""
    clean = {k: v for k, v in os.environ.items() if not k.startswith("MODELBLAME_")}
    clean["PYTHONPATH"] = os.pathsep.join(filter(None, [clean.get("PYTHONPATH"), str(ROOT)]))
    spelt = {k: v if isinstance(v, str) else json.dumps(v) for k, v in settings.items()}
    return clean | {f"MODELBLAME_{name.upper()}": value for name, value in spelt.items()}


class Process:
    """A process that writes to a log file, and is stopped with all that it started."""

    def __init__(self, command, log, env=None, cwd=None, user=None):
        self.log = log
        with log.open("ab") as file:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                env=env,
                cwd=cwd,
                user=user,
                stdout=file,
                stderr=subprocess.STDOUT,
            )

    def descendants(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.popen.pid).children(recursive=True)
        return []

    def wait_for(self, condition, seconds=180):
        until(lambda: self.popen.poll() is not None or condition(), seconds, 0.1)
        if self.popen.poll() is not None:
            raise RuntimeError(f"{self.popen.args} ended:\n{self.log.read_text()[-3000:]}")
        return self

    def stop(self):
        """Return the processes that outlived it, after killing them."""
        family = self.descendants()
        self.popen.terminate()
        try:
            self.popen.wait(30)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            self.popen.wait()
        psutil.wait_procs(family, 2)
        left = [process for process in family if alive(process)]
        for process in left:
            process.kill()
        return left

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def modelblame_process(arguments, log, env, python=sys.executable):
    return Process([python, "-m", "modelblame_service", *arguments], log, env)


class Api:
    """Plain HTTP to a running API, as an outside program would use it."""

    def __init__(self, url, token=TOKEN):
        self.url = url
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=600)
        self.client = modelblame.Client(url, token)

    def post_model(self, model, table, wait=60, holdout=None, headers=None, **fields):
        files = {"model": model, "training_data": table, "holdout_data": holdout}
        return self.http.post(
            "/v1/models",
            data={"name": "model", "label_column": "label", **fields},
            files={name: as_bytes(file) for name, file in files.items() if file is not None},
            headers={"Prefer": f"wait={wait}", **(headers or {})},
        )

    def register(self, model, table, **fields):
        job = self.post_model(model, table, **fields).json()
        assert job["status"] == "succeeded", job
        return job["id"]

    def post(self, path, body=None, wait=60, headers=None):
        return self.http.post(
            path, json=body, headers={"Prefer": f"wait={wait}", **(headers or {})}
        )

    def post_fix(self, model_id, bugs, wait=60, **options):
        return self.post("/v1/fixes", {"model_id": model_id, "bugs": bugs, **options}, wait)

    def result(self, response):
        job = response.json()
        assert job.get("status") == "succeeded", job
        return job["result"]

    def fix(self, model_id, bugs, **options):
        return self.result(self.post_fix(model_id, bugs, **options))

    def get(self, path, wait=0):
        return self.http.get(path, headers={"Prefer": f"wait={wait}"}).json()


class Service(Api):
    """`modelblame serve`: gunicorn, Redis and workers."""

    def __init__(self, folder, workers=2, env=None, port=None, log=None, wrapper=(), **settings):
        self.folder, port = folder, port or free_port()
        super().__init__(f"http://127.0.0.1:{port}")
        self.env = environment(**{"admin_token": TOKEN, "data_dir": str(folder), **settings})
        self.env |= env or {}
        arguments = ["serve", "--port", port, "--workers", workers]
        log = log or folder.with_name(f"{folder.name}.log")
        starts = log.read_text().count("Serving on") if log.exists() else 0
        self.process = Process(
            [*wrapper, sys.executable, "-m", "modelblame_service", *arguments], log, self.env
        )
        self.process.wait_for(lambda: log.read_text().count("Serving on") > starts)
        self.process.wait_for(lambda: answers(f"{self.url}/readyz"))

    def children(self, word):
        """The supervisor's own children whose command line holds this word."""
        children = psutil.Process(self.process.popen.pid).children()
        return [child for child in children if alive(child) and word in " ".join(child.cmdline())]

    def command(self, *arguments):
        """Run a command against it, in this process."""
        done = CliRunner().invoke(main, list(map(str, arguments)), env=self.env)
        if not isinstance(done.exception, SystemExit | None):
            raise done.exception
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    def command_in_a_process(self, *arguments):
        command = [sys.executable, "-m", "modelblame_service", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.stop()


def as_bytes(content):
    if isinstance(content, bytes | str):
        return content if isinstance(content, bytes) else content.encode()
    if isinstance(content, pd.DataFrame):
        return content.to_parquet()
    joblib.dump(content, buffer := io.BytesIO())
    return buffer.getvalue()


def as_bugs(table, label_column="label"):
    rows = json.loads(table.to_json(orient="records", double_precision=15, date_format="iso"))
    return [
        {"id": str(name), "label": row.pop(label_column), "features": row}
        for name, row in zip(table.index, rows, strict=True)
    ]
