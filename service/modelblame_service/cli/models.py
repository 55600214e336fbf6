"""The client commands for models."""

from pathlib import Path
from typing import Any

import click

from modelblame import Client
from modelblame_service.cli.connection import FILE_OR_FOLDER, client_command, no_wait_option

_URI = "In place of {}: a path, file:// or s3:// that the service reads by itself."


@client_command()
@click.argument("model", type=FILE_OR_FOLDER)
@click.argument("training_data", type=FILE_OR_FOLDER, required=False)
@click.option("--training-data-uri", help=_URI.format("TRAINING_DATA"))
@click.option("--name", required=True, help="Versions of one model share a name.")
@click.option(
    "--label-column",
    "label_columns",
    multiple=True,
    help="Required, but for a language model. Repeat, in order, for several outputs.",
)
@click.option("--id-column", help="Default: a row's id is its position.")
@click.option("--weight-column", help="The sample weights that it was trained with.")
@click.option("--group-column", help="For a ranker: the column that names each row's query.")
@click.option(
    "--feature-column",
    "feature_columns",
    multiple=True,
    help="Repeat, in order. Default: those that it was fitted with. Name two for sentence pairs.",
)
@click.option(
    "--class", "classes", multiple=True, help="Repeat, in order, to name integer classes."
)
@click.option("--positive-label", help="Default: the second class.")
@click.option("--threshold", type=float, help="The probability from which it predicts that label.")
@click.option("--tolerance", type=float, help="Regression: the error that makes a bug.")
@click.option("--relative-tolerance", type=float, help="The same, as a share of the label.")
@click.option("--loss", help="Regression: as in quantile:0.9. Default: the model's own.")
@click.option("--loss-tolerance", type=float, help="The loss of one row that makes it a bug.")
@click.option(
    "--holdout-data", type=FILE_OR_FOLDER, help="Labelled rows that it was not trained on."
)
@click.option("--holdout-data-uri", help=_URI.format("--holdout-data"))
@click.option(
    "--base-model",
    type=FILE_OR_FOLDER,
    help="A network before its fine-tuning, or an adapter's base.",
)
@click.option("--runtime", help="Only workers of this runtime serve the model.")
@click.option(
    "--carry-reviews/--no-carry-reviews",
    default=None,
    help="Start with the earlier versions' reviews and repairs, as is the default, or without.",
)
@no_wait_option
def register(client: Client, model: Path, **fields: Any) -> Any:
    """Register a model with the table that it was trained on.

    MODEL is a joblib or skops file, a boosting library's own file, or the folder of a network or a
    language model. TRAINING_DATA is Parquet, CSV, JSON Lines or xlsx. A language model's has the
    columns prompt and completion, or messages.
    """
    _require_one(fields, "training_data")
    return client.register(model, **fields)


@client_command()
@click.argument("model_id")
@click.argument("holdout_data", type=FILE_OR_FOLDER, required=False)
@click.option("--holdout-data-uri", help=_URI.format("HOLDOUT_DATA"))
@click.option("--earlier", is_flag=True, help="List the holdouts that it has had before.")
@click.option("--restore", metavar="HOLDOUT_ID", help="Use one of those again.")
@no_wait_option
def holdout(
    client: Client, model_id: str, earlier: bool, restore: str | None = None, **fields: Any
) -> Any:
    """Give a version fresh labelled data, in place of the holdout that it has."""
    sends = "holdout_data" in fields or "holdout_data_uri" in fields
    if sends + earlier + (restore is not None) > 1:
        raise click.UsageError("Give only one of HOLDOUT_DATA, --earlier and --restore.")
    if earlier:
        return client.earlier_holdouts(model_id)
    if restore is not None:
        return client.restore_holdout(model_id, restore, **fields)
    _require_one(fields, "holdout_data")
    return client.set_holdout(model_id, **fields)


@client_command()
@click.argument("model_id", required=False)
def models(client: Client, model_id: str | None = None) -> Any:
    """List the models, or show one."""
    return client.models() if model_id is None else client.model(model_id)


def _require_one(fields: dict[str, Any], table: str) -> None:
    if (table in fields) == (f"{table}_uri" in fields):
        raise click.UsageError(f"Give either {table.upper()} or --{table.replace('_', '-')}-uri.")


COMMANDS = (register, holdout, models)
