"""The client commands for fixes."""

from pathlib import Path
from typing import Any, get_args

import click

from modelblame import Client
from modelblame.contract.options import Method, RankBy
from modelblame.contract.versions import PREVIOUS
from modelblame_service.cli.connection import (
    bug_options,
    client_command,
    listing_command,
    no_wait_option,
    plot_option,
    with_sentence,
)

_COLLECTION = click.Choice(
    ["models", "fixes", "diagnoses", "comparisons", "evaluations", "transfers", "holdouts"]
)


@client_command()
@click.argument("model_id")
@bug_options
@click.option(
    "--method",
    type=click.Choice(["auto", *get_args(Method)]),
    help="Default: the best that the model has.",
)
@click.option(
    "--rank-by",
    type=click.Choice(get_args(RankBy)),
    help="Default: expected_gain, which prefers the rows whose labels look wrong.",
)
@click.option("--budget", type=int, help="The most rows that the fix may change. Default: 25.")
@click.option("--limit", type=int, help="The most rows ranked. Default: the budget.")
@click.option("--rows/--no-rows", "include_rows", default=None, help="Show the rows' contents.")
@click.option(
    "--norm", type=click.Choice(["l1", "l2"]), help="Regression: how a fix's size is measured."
)
@click.option(
    "--penalty", type=float, help="Regression: the loss that one unit of that size costs."
)
@click.option(
    "--bounded/--unbounded", default=None, help="Regression: keep new labels in the range seen."
)
@click.option(
    "--verify", type=click.Choice(["none", "refit", "search"]), help="Prove it by retraining."
)
@click.option("--controls", type=int, help="Refits on random rows. Default: 5.")
@click.option("--max-refits", type=int, help="The most that a search may try. Default: 12.")
@click.option("--seed", type=int, help="Chooses the controls' rows.")
@no_wait_option
def fix(client: Client, model_id: str, **options: Any) -> Any:
    """Rank the training rows that are responsible for some bugs.

    BUGS is a table with the features and the correct label, or JSON as the API takes it. Left
    out, it is the model's open bugs, or with --since the bugs that are new. For a ranker, it has
    every row of each wrongly ordered query. For several outputs, it has a column for each.

    In place of bugs, --traffic takes the wrong ones of some served rows, --complaint says what
    their mean prediction should be, and --prompt gives one mistake of a language model.
    """
    return client.fix(model_id, **with_sentence(options))


@client_command()
@click.argument("model_id")
@click.option("--since", default=PREVIOUS, metavar="ID", help="Default: the version before it.")
@click.option("--limit", type=int, help="The most rows ranked. Default: 25.")
@no_wait_option
def diff(client: Client, model_id: str, **options: Any) -> Any:
    """Show what changed since an earlier version, which bugs are new, and what is to blame."""
    return client.fix(model_id, **options)


@client_command()
@click.argument("model_id")
@click.option("--method", "methods", type=click.Choice(get_args(Method)), multiple=True)
@click.option("--budget", "budgets", type=int, multiple=True, help="Default: 10, 25, 50, 75, 100.")
@click.option("--trials", type=int, help="Bugs of each kind. Default: 10.")
@click.option("--seed", type=int)
@plot_option
@no_wait_option
def compare(client: Client, model_id: str, plot: Path | None = None, **options: Any) -> Any:
    """Compare the methods by retraining, on errors drawn from the holdout."""
    job = client.compare(model_id, **options)
    if plot is not None and job.result is not None:
        client.save_plot("comparisons", job.id, plot)
    return job


fixes = listing_command("fixes", Client.fixes, Client.get_fix)


@client_command()
@click.argument("collection", type=_COLLECTION)
@click.argument("job_id", metavar="ID")
def cancel(client: Client, collection: str, job_id: str) -> None:
    """Cancel a job that is queued or running."""
    client.cancel(collection, job_id)


@client_command()
@click.argument("collection", type=_COLLECTION)
@click.argument("job_id", metavar="ID")
def delete(client: Client, collection: str, job_id: str) -> None:
    """Delete a job, or one version of a model with its files, reviews and jobs."""
    client.delete(collection, job_id)


COMMANDS = (fix, diff, compare, fixes, cancel, delete)
