"""The client commands for models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from modelblame_service.cli.connection import FILE, TABLE, client_command, no_wait_option

if TYPE_CHECKING:
    from modelblame import Client


@client_command()
@click.argument("model", type=FILE)
@click.argument("training_data", type=TABLE)
@click.option("--name", required=True)
@click.option("--label-column", required=True)
@click.option("--id-column")
@click.option("--weight-column")
@click.option("--feature-column", "feature_columns", multiple=True, help="Repeat, in order.")
@click.option(
    "--class", "classes", multiple=True, help="Repeat, in order, to name integer classes."
)
@click.option("--positive-label")
@click.option("--threshold", type=float)
@click.option("--tolerance", type=float, help="Regression: the error that makes a bug.")
@click.option("--relative-tolerance", type=float, help="The same, as a share of the label.")
@click.option("--holdout-data", type=TABLE)
@click.option("--runtime")
@no_wait_option
def register(client: "Client", model: Path, training_data: Path, **fields: Any) -> Any:
    """Register a model's file with the table that it was trained on."""
    return client.register(model, training_data, **fields)


@client_command()
@click.argument("model_id", required=False)
def models(client: "Client", model_id: str | None = None) -> Any:
    """List the models, or show one."""
    return client.models() if model_id is None else client.model(model_id)


COMMANDS = (register, models)
