"""Commands that run the service. Each imports what it needs, so that the others start quickly."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from modelblame_service.settings import Settings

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
    from modelblame_service.cli import programs
    from modelblame_service.runtime import supervisor

    everything = partial(programs.everything, workers)
    supervisor.serve(settings_for(data_dir), host, port, everything, click.echo)


@click.command()
@_host
@_port
@data_dir_option
def api(host: str, port: int, data_dir: Path | None) -> None:
    """Run only the HTTP API."""
    from modelblame_service.cli import programs

    with programs.loading(settings := settings_for(data_dir)):
        _, run = programs.api(settings, f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    run()


@click.command()
@data_dir_option
@click.option("--runtime", help="Serve only the models that were registered with this runtime.")
@click.option("--quick-only", is_flag=True, help="Take no registrations or other slow jobs.")
def worker(data_dir: Path | None, runtime: str | None, quick_only: bool) -> None:
    """Run one worker."""
    from modelblame_service.cli import programs

    with programs.loading(settings := settings_for(data_dir)):
        _, run = programs.worker(settings, runtime, quick_only)
    run()


@click.command()
def openapi() -> None:
    """Print the API's OpenAPI specification."""
    from modelblame_service.web.api.docs import as_yaml
    from modelblame_service.web.app import describe_api

    click.echo(as_yaml(describe_api()), nl=False)


COMMANDS = (serve, api, worker, openapi)
