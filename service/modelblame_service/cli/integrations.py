"""The client commands for MLflow and Label Studio."""

from typing import Any

import click

from modelblame import Client
from modelblame_service.cli.connection import client_command, no_wait_option


@client_command("log-fix")
@click.argument("fix_id")
@no_wait_option
def log_fix(client: Client, fix_id: str, wait: bool) -> Any:
    """Log a fix to the run that trained its model."""
    return client.log_fix_in_mlflow(fix_id, wait=wait)


@client_command()
@click.argument("model_id")
@no_wait_option
def register(client: Client, model_id: str, wait: bool) -> Any:
    """Register a refit as a new version."""
    return client.register_in_mlflow(model_id, wait=wait)


@client_command()
@click.argument("fix_id")
@click.option("--show-suggestion", is_flag=True, help="Preselect the suggested label.")
@no_wait_option
def send(client: Client, fix_id: str, **options: Any) -> Any:
    """Send a fix's rows to its model's project."""
    return client.send_to_label_studio(fix_id, **options)


@client_command()
@click.argument("project", type=int)
@click.option("--model", "model_id", help="Link a project of production predictions to a model.")
@no_wait_option
def sync(client: Client, project: int, **options: Any) -> Any:
    """Read all of a project's annotations."""
    return client.sync_label_studio(project, **options)


COMMANDS = (
    click.Group("mlflow", [log_fix, register], help="Send fixes and refits to MLflow."),
    click.Group("label-studio", [send, sync], help="Review in Label Studio."),
)
