"""Commands that a person can paste into a terminal, and that then reach this service."""

import shlex

from flask import request

from modelblame.client.home import is_local
from modelblame_service.web.context import backend, caller


def command(*words: str) -> str:
    """For example, `modelblame report m:1 bugs.csv --url http://127.0.0.1:8000 --data-dir /srv`."""
    line = ["modelblame", *words, "--url", _address()]
    if finds_token():
        line += ["--data-dir", str(backend().settings.data_dir)]
    return shlex.join(line)


def finds_token() -> bool:
    """Whether a command can take the admin's token from the data folder.

    Only an admin is told the folder, and a client sends that token only to its own machine.
    """
    return caller().may("admin") and is_local(_address())


def _address() -> str:
    return backend().settings.link("") or request.host_url.rstrip("/")
