"""What every client command shares: finding the service, showing progress, and `--json`."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from rich.console import Console

import modelblame
from modelblame.contract.resources import EvaluationJob, Job
from modelblame_service.cli import output, terminal
from modelblame_service.cli.serving import data_dir_option

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
#: A file, or a folder of Parquet parts.
TABLE = click.Path(exists=True, path_type=Path)
#: A file, or a network's folder.
MODEL = TABLE
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
no_wait_option = click.option(
    "--wait/--no-wait", default=True, help="Wait for the job to end, or print it as it stands."
)


def _image_path(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in (".svg", ".png"):
        raise click.BadParameter("The name must end in .svg or .png.")
    return path


plot_option = click.option(
    "--plot", type=NEW_FILE, callback=_image_path, help="Save the plot here."
)


def column_options(function: Callable[..., Any]) -> Callable[..., Any]:
    click.option("--id-column", help="Default: as at registration, else `id`.")(function)
    return click.option("--label-column", help="Default: as at registration.")(function)


def client_command(name: str | None = None) -> Callable[[Callable[..., Any]], click.Command]:
    """The function takes a client and its own options, and returns what to print.

    Options that the user left out are not passed, so the service's own defaults apply.
    """

    def declare(function: Callable[..., Any]) -> click.Command:
        @functools.wraps(function)
        def run(
            url: str | None, token: str | None, data_dir: Path | None, as_json: bool, **given: Any
        ) -> None:
            with Console(stderr=True).status("") as status:

                def watch(job: Job) -> None:
                    status.update(terminal.text(f"{job.stage or job.status} {job.progress:.0%}"))

                with modelblame.Client(url, token, data_dir=data_dir, on_progress=watch) as client:
                    found = function(
                        client, **{k: v for k, v in given.items() if v not in (None, ())}
                    )
            if found is not None:
                (output.print_json if as_json else output.print_readably)(found)
            if isinstance(found, EvaluationJob) and found.result and not found.result.passed:
                raise click.exceptions.Exit(1)

        command = click.command(name)(run)
        click.option("--json", "as_json", is_flag=True, help="Print the API's own JSON.")(command)
        click.option("--url", help="Default: MODELBLAME_URL, else the local service.")(command)
        click.option("--token", help="Default: MODELBLAME_TOKEN, else the local admin's.")(command)
        return data_dir_option(command)

    return declare
