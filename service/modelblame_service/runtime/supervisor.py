"""Everything on one machine: Redis, the workers and the API, started, watched and stopped.

The libraries are imported once, here, and the workers and the API are forks that share them.
"""

import fcntl
import os
import shutil
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import IO, TypeAlias

from pydantic import HttpUrl, SecretStr

from modelblame.client import home
from modelblame.errors import InputError, cause
from modelblame_service.runtime.processes import STOP_SIGNALS, Child, stop
from modelblame_service.settings import Settings

#: Loads what some processes need, and gives the title of each with the function that runs it.
Programs: TypeAlias = Callable[[Settings, socket.socket], list[tuple[str, Callable[[], object]]]]


def serve(
    settings: Settings, host: str, port: int, programs: Programs, say: Callable[[str], None]
) -> None:
    """Run until SIGTERM or SIGINT."""
    stopping = threading.Event()
    for name in STOP_SIGNALS:
        signal.signal(name, lambda *_: stopping.set())
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(host, port))
        url = _url(host, listener.getsockname()[1])
        found: dict[str, object] = {"public_url": settings.public_url or HttpUrl(url)}
        redis: list[Child] = []
        if not settings.redis_url and (private := _private_redis(stack, say)):
            found["redis_url"], redis = SecretStr(private[0]), [private[1]]
        stack.callback(stop, redis, 5)
        settings = settings.model_copy(update=found)
        settings.ensure_admin_token()

        wanted = programs(settings, listener)
        listener.listen(1024)
        others: list[Child] = []
        stack.callback(stop, others, settings.drain_seconds + 5)
        others.extend(Child(*program) for program in wanted)

        lock = stack.enter_context((settings.data_dir / "serve.lock").open("w"))
        advertised = _advertise(url, settings.data_dir, lock)
        token = (
            "MODELBLAME_ADMIN_TOKEN"
            if settings.admin_token
            else settings.data_dir / home.TOKEN_FILE
        )
        say(f"Serving on {url} (API docs at {url}/docs), with data in {settings.data_dir}")
        say(f"Review page: {url}/ (sign in with the token in {token})")
        while not stopping.wait(0.2):
            advertised = advertised or _advertise(url, settings.data_dir, lock)
            for child in (*redis, *others):
                child.revive()


def _advertise(url: str, data_dir: Path, lock: IO[str]) -> bool:
    """Tell the command line this address, unless another `serve` on the folder lives and has."""
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Forks do not inherit this kind.
    except (BlockingIOError, PermissionError):
        return False
    (data_dir / home.URL_FILE).write_text(url + "\n")
    return True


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


def _private_redis(stack: ExitStack, say: Callable[[str], None]) -> tuple[str, Child] | None:
    """Its URL and its process. It listens on a socket in a folder of this user's own."""
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if program is None:
        say("No redis-server or valkey-server on PATH: the workers take jobs from SQL instead.")
        return None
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
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    child = Child("redis", lambda: os.execv(program, [program, *arguments]))
    return f"unix://{options['unixsocket']}", child
