"""Files that need a name, and must go however the process that made them ends."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_AWAIT_THE_END = 'read _; rm -rf -- "$1"'


@contextmanager
def removed_if_killed(path: Path) -> Iterator[None]:
    """If this process dies in the block, a shell that was waiting on a pipe removes the path.

    The shell has a session of its own, so a signal to this process's group spares it.
    """
    if os.name != "posix":
        yield
        return
    command = ["/bin/sh", "-c", _AWAIT_THE_END, "modelblame-scratch", str(path.absolute())]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env={"PATH": os.defpath}, start_new_session=True
    ) as shell:
        try:
            yield
        finally:
            shell.kill()
