"""Commands that run the service. Each imports what it needs, so that the others start quickly."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from modelblame_service.settings import Settings

# Each job is a fresh fork, where every new page is a fault. So glibc should reuse the memory of
# freed arrays, and ask for huge pages. Other C libraries ignore this.
_ALLOCATOR = ":".join(
    f"glibc.malloc.{tunable}"
    for tunable in (f"mmap_threshold={2**25}", f"trim_threshold={2**26}", "hugetlb=1")
)

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="The service's data folder. Default: MODELBLAME_DATA_DIR, else this user's own.",
)
_host = click.option("--host", default="127.0.0.1", show_default=True)
_port = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


def settings_for(data_dir: Path | None) -> "Settings":
    from modelblame_service import logs
    from modelblame_service.settings import load_settings

    if data_dir is not None:
        os.environ["MODELBLAME_DATA_DIR"] = str(data_dir.resolve())
    settings = load_settings()
    logs.configure(settings.log_level)
    return settings


@click.command()
@_host
@_port
@data_dir_option
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    default=2,
    show_default=True,
    help="With two or more, one takes only quick jobs.",
)
def serve(host: str, port: int, data_dir: Path | None, workers: int) -> None:
    """Run everything on this machine: Redis, the workers and the API."""
    from modelblame_service.runtime import supervisor

    supervisor.serve(settings_for(data_dir), host, port, workers, click.echo)


@click.command()
@_host
@_port
@data_dir_option
@click.option("--fd", type=int, hidden=True)
def api(host: str, port: int, data_dir: Path | None, fd: int | None) -> None:
    """Run only the HTTP API."""
    from modelblame_service.store.backend import Backend
    from modelblame_service.web.server import Server

    settings = settings_for(data_dir)
    Backend.connect(settings, forking=True).database.migrate()
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    Server(settings, address if fd is None else f"fd://{fd}").run()


@click.command()
@data_dir_option
@click.option("--runtime", help="Serve only the models that were registered with this runtime.")
@click.option("--quick-only", is_flag=True, help="Take no registrations or other slow jobs.")
@click.option("--ready-fd", type=int, default=-1, hidden=True)
def worker(data_dir: Path | None, runtime: str | None, quick_only: bool, ready_fd: int) -> None:
    """Run one worker."""
    from modelblame_service.jobs.lifecycle import queue_name
    from modelblame_service.runtime.supervisor import PYTHON

    settings_for(data_dir)
    queues = [
        queue_name(runtime, lane) for lane in (["quick"] if quick_only else ["quick", "slow"])
    ]
    os.environ.setdefault("GLIBC_TUNABLES", _ALLOCATOR)
    # Replace this process, since the service never imports the code that loads models.
    os.execv(PYTHON[0], [*PYTHON, "-m", "modelblame_worker", str(ready_fd), *queues])


@click.command()
def openapi() -> None:
    """Print the API's OpenAPI specification."""
    from modelblame_service.web.api.docs import as_yaml
    from modelblame_service.web.app import describe_api

    click.echo(as_yaml(describe_api()), nl=False)


COMMANDS = (serve, api, worker, openapi)
