"""The client commands for evaluations and suites."""

from pathlib import Path
from typing import Any

import click

from modelblame import Client
from modelblame_service.cli.connection import (
    FILE,
    client_command,
    listing_command,
    no_wait_option,
    plot_option,
)


@client_command()
@click.argument("model_id")
@click.argument("checks", metavar="[SUITE]", type=FILE, required=False)
@click.option("--report-bugs/--no-report-bugs", default=None, help="Store failing rows as bugs.")
@click.option("--group-column", help="Rows that belong together, such as a query's results.")
@click.option("--k", type=int, help="The K of precision at K. Default: 10.")
@click.option("--time-column", help="The holdout should come later in it.")
@click.option("--seed", type=int)
@plot_option
@no_wait_option
def evaluate(client: Client, model_id: str, plot: Path | None = None, **options: Any) -> Any:
    """Measure a model on its holdout. Exits with 1 if a check fails.

    SUITE is a YAML file of checks. Left out, it is the saved suite.
    """
    job = client.evaluate(model_id, **options)
    if plot is not None and job.result is not None:
        client.save_plot("evaluations", job.id, plot)
    return job


evaluations = listing_command("evaluations", Client.evaluations, Client.get_evaluation)


@client_command()
@click.argument("model_id")
@click.argument("file", type=FILE, required=False)
@click.option("--delete", is_flag=True)
def suite(client: Client, model_id: str, delete: bool, file: Path | None = None) -> Any:
    """Save a YAML file as the model's suite, or show the saved one."""
    if delete:
        client.delete_suite(model_id)
        return None
    if file is not None:
        client.save_suite(model_id, file)
    return client.suite(model_id)


COMMANDS = (evaluate, evaluations, suite)
