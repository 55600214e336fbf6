"""Whatever a job writes on its way is gone when the job is, even if that was killed."""

import os
import signal
import subprocess
import sys

import pytest

from modelblame.pieces import scratch_folder, workspace
from modelblame_service.store.artifacts import Artifacts
from tests.support.servers import environment, until

JOB = """
import sys
from pathlib import Path
from modelblame.pieces import allocate, scratch_folder, workspace
from modelblame_service.store.artifacts import Artifacts

folder = Path(sys.argv[1])
artifacts = Artifacts(folder / "artifacts", folder / "cache", 1)
with artifacts.writing("model/whole") as path:
    path.write_text("all")
with workspace(folder), scratch_folder() as scratch, artifacts.writing("model/half") as path:
    numbers = allocate((2**23,))
    (scratch / "part").write_text("some")
    path.write_text("some")
    print("working", flush=True)
    sys.stdin.read()
"""


def contents(folder):
    return sorted(path.name for path in folder.rglob("*"))


def test_a_job_that_is_killed_with_its_group_leaves_only_what_it_finished(tmp_path):
    (folder := tmp_path / "a folder's $name").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", JOB, folder]
    with subprocess.Popen(command, env=environment(), process_group=0, **pipes) as job:
        assert job.stdout.readline() == b"working\n"
        assert len(contents(folder)) == 6
        os.killpg(job.pid, signal.SIGKILL)
    until(lambda: len(contents(folder)) == 3)
    assert contents(folder) == ["artifacts", "model", "whole"]


def test_a_job_that_fails_leaves_nothing(tmp_path):
    artifacts = Artifacts(tmp_path, tmp_path, 1)

    def job():
        with workspace(tmp_path), scratch_folder() as scratch, artifacts.writing("half") as path:
            (scratch / "part").write_text("some")
            path.write_text("some")
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        job()
    assert contents(tmp_path) == []
