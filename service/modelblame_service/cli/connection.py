"""What every client command shares: finding the service, showing progress, and `--json`."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from modelblame import Client, ModelblameError
from modelblame.contract.resources import EvaluationJob, Job
from modelblame_service.cli import output, terminal
from modelblame_service.cli.messages import in_command_words
from modelblame_service.cli.serving import data_dir_option

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
#: A table may be a folder of Parquet parts, and a model a network's folder.
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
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


def json_object(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        if isinstance(found := json.loads(text), dict):
            return found
    except (ValueError, RecursionError):
        pass
    raise click.BadParameter("""Give a JSON object, such as '{"feed": "F", "kg": {"min": 9}}'.""")


def column_options(function: Callable[..., Any]) -> Callable[..., Any]:
    click.option("--id-column", help="Default: as at registration, else `id`.")(function)
    return click.option("--label-column", help="Default: as at registration.")(function)


def bug_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """How a fix and a diagnosis are told their bugs, or the traffic that stands for them."""
    for option in (
        click.option("--label", metavar="TEXT", help="With --prompt: the right completion."),
        click.option("--span", metavar="TEXT", help="With --prompt: the wrong words."),
        click.option("--output", metavar="TEXT", help="With --prompt: what the model said."),
        click.option(
            "--prompt", metavar="TEXT", help="In place of BUGS: a language model's prompt."
        ),
        click.option(
            "--complaint",
            callback=json_object,
            metavar="JSON",
            help="""A wrong mean, such as '{"where": {"origin": "JFK"}, "expected": 0.2}'.""",
        ),
        click.option(
            "--traffic",
            callback=json_object,
            metavar="JSON",
            help="""Served rows: '{"where": {"origin": "JFK"}}', or '{}' for the newest week's.""",
        ),
        click.option(
            "--since", metavar="ID", help="Blame only what differs from this earlier version."
        ),
        click.option("--bug", "bug_ids", multiple=True, help="A stored bug's id. Repeat for more."),
        column_options,
        click.argument("bugs", type=FILE_OR_FOLDER, required=False),
    ):
        function = option(function)
    return function


def with_sentence(options: dict[str, Any]) -> dict[str, Any]:
    """The client's arguments, where `bug_options` has given one wrong sentence."""
    names = {"prompt": "bugs", "label": "labels", "output": "outputs", "span": "spans"}
    if not (given := names.keys() & options):
        return options
    if "prompt" not in given or not given & {"label", "span"} or "bugs" in options:
        raise click.UsageError("Give --prompt with --span or --label, and without BUGS.")
    return {names.get(name, name): [own] if name in names else own for name, own in options.items()}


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

                options = {name: own for name, own in given.items() if own not in (None, ())}
                try:
                    with Client(url, token, data_dir=data_dir, on_progress=watch) as client:
                        found = function(client, **options)
                except ModelblameError as error:
                    raise ModelblameError(in_command_words(str(error))) from error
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


def listing_command(name: str, every: Callable[..., Any], one: Callable[..., Any]) -> click.Command:
    """A command that lists one kind of job, or shows one of them, with these client methods."""

    @client_command(name)
    @click.argument("job_id", metavar="[ID]", required=False)
    @click.option("--model", "model_id", help=f"List only this model's {name}.")
    def command(client: Client, job_id: str | None = None, model_id: str | None = None) -> Any:
        return every(client, model_id) if job_id is None else one(client, job_id)

    command.help = f"List the {name}, or show one."
    return command
