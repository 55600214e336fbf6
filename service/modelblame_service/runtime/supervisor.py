"""Everything on one machine: Redis, the workers and the API, started, watched and stopped."""

import os
import select
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from modelblame.client import home
from modelblame.errors import InputError, ModelblameError, cause
from modelblame_service.runtime.processes import Child, stop
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend

# -P keeps the current folder off the import path, where a stray file could shadow a library.
PYTHON = (sys.executable, "-P")


def serve(
    settings: Settings, host: str, port: int, workers: int, say: Callable[[str], None]
) -> None:
    """Run until SIGTERM or SIGINT."""
    stopping = threading.Event()
    for name in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(name, lambda *_: stopping.set())
    environment = {**os.environ, "MODELBLAME_DATA_DIR": str(settings.private_data_dir().resolve())}
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(host, port))
        url = _url(host, listener.getsockname()[1])
        environment["MODELBLAME_PUBLIC_URL"] = str(settings.public_url or url)
        Backend.connect(settings, forking=True).database.migrate()
        settings.ensure_admin_token()
        redis = [] if settings.redis_url else _private_redis(stack, environment, say)
        stack.callback(stop, redis, 5)
        others: list[Child] = []
        stack.callback(stop, others, settings.drain_seconds + 5)

        ready, readiness = os.pipe()
        for number in range(workers):
            lanes = ["--quick-only"] if number == 0 and workers > 1 else []
            command = [
                *PYTHON,
                "-m",
                "modelblame_service",
                "worker",
                *lanes,
                f"--ready-fd={readiness}",
            ]
            others.append(Child("worker", command, environment, [readiness]))

        listener.listen(1024)
        command = [*PYTHON, "-m", "modelblame_service", "api", f"--fd={listener.fileno()}"]
        others.append(Child("api", command, environment, [listener.fileno()]))
        _await_workers(ready, others[:workers], stopping)

        (settings.data_dir / home.URL_FILE).write_text(url + "\n")
        token = (
            "MODELBLAME_ADMIN_TOKEN"
            if settings.admin_token
            else settings.data_dir / home.TOKEN_FILE
        )
        say(f"Serving on {url} (API docs at {url}/docs), with data in {settings.data_dir}")
        say(f"Review page: {url}/ (sign in with the token in {token})")
        while not stopping.wait(0.2):
            for child in (*redis, *others):
                child.revive()


def _bind(host: str, port: int) -> socket.socket:
    """Bound here, a taken port fails at once, and a restarting API refuses no connection."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(f"Cannot serve on {host}:{port} ({cause(error)}). Try --port.") from error
    return listener


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _private_redis(
    stack: ExitStack, environment: dict[str, str], say: Callable[[str], None]
) -> list[Child]:
    """On a socket in a folder of this user's own: whoever can write to Redis can run code."""
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if program is None:
        say("No redis-server or valkey-server on PATH: the workers take jobs from SQL instead.")
        return []
    # A socket's path may be only about 100 bytes long, which rules out a deep TMPDIR.
    short = "/tmp" if len(gettempdir()) > 60 else None
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="modelblame-", dir=short)))
    options = {
        "port": "0",
        "unixsocket": str(folder / "redis.sock"),
        "unixsocketperm": "600",
        "dir": str(folder),
        "logfile": str(folder / "redis.log"),
        "save": "",
    }
    environment["MODELBLAME_REDIS_URL"] = f"unix://{options['unixsocket']}"
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    return [Child("redis", [program, *arguments], environment)]


def _await_workers(ready: int, workers: list[Child], stopping: threading.Event) -> None:
    """Each worker writes one byte once it has loaded its libraries and kernels."""
    waiting = len(workers)
    while waiting > 0 and not stopping.is_set():
        if select.select([ready], [], [], 0.2)[0]:
            waiting -= len(os.read(ready, waiting))
        elif not all(worker.running for worker in workers):
            raise ModelblameError("A worker could not start; its error is above.")
