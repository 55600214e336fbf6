"""The client commands that close the loop: bugs, reviews, exports and refits."""

from pathlib import Path
from typing import Any, get_args

import click

from modelblame import Client
from modelblame.contract.resources import BugStatus
from modelblame_service.cli.connection import (
    FILE,
    NEW_FILE,
    client_command,
    column_options,
    no_wait_option,
)


@client_command()
@click.argument("model_id")
@click.argument("file", type=FILE)
@column_options
@click.option("--prediction-column", help="The file logs predictions; only wrong ones are bugs.")
def report(client: Client, model_id: str, file: Path, **columns: str) -> Any:
    """Store the bugs in a file."""
    if "prediction_column" in columns:
        return client.report_predictions(model_id, file, **columns)
    return client.report_bugs(model_id, file, **columns)


@client_command()
@click.argument("model_id")
@click.option("--status", type=click.Choice(get_args(BugStatus)))
@click.option("--search", metavar="TEXT", help="Only bugs with all these words: 'age 47 Male'.")
@click.option("--close", metavar="BUG", multiple=True)
@click.option("--reopen", metavar="BUG", multiple=True)
def bugs(
    client: Client,
    model_id: str,
    status: BugStatus | None = None,
    search: str | None = None,
    **ids: Any,
) -> Any:
    """List a model's bugs, or close and reopen some."""
    changed = [client.close_bug(model_id, name) for name in ids.get("close", ())]
    changed += [client.reopen_bug(model_id, name) for name in ids.get("reopen", ())]
    return changed or client.bugs(model_id, status, search=search)


@client_command()
@click.argument("model_id")
@click.argument("file", type=FILE, required=False)
@click.option("--set", "pairs", nargs=2, multiple=True, metavar="ID LABEL", help="Repeat for more.")
@click.option("--output", help="Of a model with several outputs: the one that --set is about.")
def review(
    client: Client,
    model_id: str,
    file: Path | None = None,
    pairs: Any = (),
    output: str | None = None,
) -> Any:
    """Record labels for training rows: new ones, or the old ones confirmed.

    FILE is a table with the columns training_id and new_label, or else label. For a model with
    several outputs, it also has the column output.
    """
    from modelblame.data.files.readers.cells import as_number
    from modelblame.data.files.readers.decision_files import read_decisions

    if file is None and not pairs:
        raise click.UsageError("Give a file of decisions, or --set ID LABEL.")
    model = client.model(model_id, wait=True).result
    assert model is not None, "a registration that succeeded has a result"
    labels = {} if file is None else read_decisions(file, model.signature)
    for row, text in pairs:
        signature = model.signature.part(output, "--output")
        label = text if signature.classes or signature.language else as_number(text)
        labels[row] = label if output is None else labels.get(row, {}) | {output: label}
    return client.review(model_id, labels)


@client_command("remove-rows")
@click.argument("model_id")
@click.argument("training_ids", nargs=-1, required=True)
def remove_rows(client: Client, model_id: str, training_ids: tuple[str, ...]) -> Any:
    """Leave training rows out. Each removal is a review, and is undone as one."""
    return client.remove_rows(model_id, training_ids)


@client_command()
@click.argument("model_id")
@click.option("--undo", metavar="REVIEW", multiple=True)
def reviews(client: Client, model_id: str, undo: Any = ()) -> Any:
    """List a model's reviews, after undoing some if asked."""
    for review_id in undo:
        client.undo_review(model_id, review_id)
    return client.reviews(model_id)


@client_command()
@click.argument("model_id")
@click.argument("path", type=NEW_FILE)
@click.option(
    "--what",
    type=click.Choice(["corrected", "registered", "corrections", "learned", "model"]),
    default="corrected",
    show_default=True,
)
@click.option(
    "--spreadsheet/--exact",
    default=None,
    help="Needed for a CSV file with text such as =A1: put an apostrophe before it, so that a "
    "spreadsheet does not run it, or keep it as it is, for training.",
)
def export(
    client: Client, model_id: str, path: Path, what: str, spreadsheet: bool | None = None
) -> None:
    """Save a table as .parquet, .xlsx, .jsonl or .csv, or the model's own file."""
    if what == "model":
        client.save_model(model_id, path)
    elif what == "corrections":
        client.save_corrections(model_id, path, spreadsheet=spreadsheet)
    elif what == "learned":
        client.save_learned_edits(model_id, path, spreadsheet=spreadsheet)
    else:
        corrected = what == "corrected"
        client.save_training_data(model_id, path, corrected=corrected, spreadsheet=spreadsheet)


@client_command()
@click.argument("model_id")
@click.argument("training_id")
@click.argument("path", type=NEW_FILE)
@click.option("--column", help="Default: the first column of images.")
def image(client: Client, model_id: str, training_id: str, path: Path, **column: str) -> None:
    """Save a training row's image, as it was registered."""
    path.write_bytes(client.image(model_id, training_id, **column))


@client_command()
@click.argument("model_id")
@click.option(
    "--learn-from-reviews", is_flag=True, help="Extend the reviews to other rows, if that helps."
)
@no_wait_option
def refit(client: Client, model_id: str, **options: bool) -> Any:
    """Train the next version on the corrected table."""
    return client.refit(model_id, **options)


COMMANDS = (report, bugs, review, remove_rows, reviews, export, image, refit)
