"""The client commands that send, show and forget the rows that a model was served."""

from pathlib import Path
from typing import Any, get_args

import click

from modelblame import Client
from modelblame.contract.figures import figure
from modelblame.contract.traffic import ForgottenTraffic, Period, TrafficReport, TrafficSummary
from modelblame.reporting.wording import count
from modelblame_service.cli.connection import (
    FILE_OR_FOLDER,
    client_command,
    column_options,
    json_object,
)
from modelblame_service.cli.output import print_readably, warn
from modelblame_service.cli.terminal import print_table, say


@client_command("send-traffic")
@click.argument("model_id")
@click.argument("file", type=FILE_OR_FOLDER, required=False)
@click.option("--uri", "data_uri", help="In place of FILE: a table that the service reads itself.")
@column_options
@click.option("--prediction-column", help="Default: `prediction`.")
@click.option("--probability-column", help="Default: `probability`.")
@click.option("--served-at-column", help="Default: `served_at`.")
def send_traffic(client: Client, model_id: str, file: Path | None = None, **options: str) -> Any:
    """Keep the rows that a model was served, with or without labels.

    FILE has the model's features, and may have the columns id, served_at, prediction, probability
    and the label. Other columns are kept too. A file of only ids and labels labels earlier rows.
    All versions of a name share their traffic, and a row that is sent again counts once.
    """
    return client.send_traffic(model_id, file, **options)


@client_command()
@click.argument("model_id")
@click.option("--by", type=click.Choice(get_args(Period)), help="Default: day.")
@click.option("--where", callback=json_object, metavar="JSON", help="Count only these rows.")
def traffic(client: Client, model_id: str, **options: Any) -> Any:
    """Show a model's traffic over time, with its mean prediction and loss."""
    return client.traffic(model_id, **options)


@client_command("forget-traffic")
@click.argument("model_id")
@click.option(
    "--where",
    callback=json_object,
    metavar="JSON",
    required=True,
    help="The rows. {} is all of them.",
)
def forget_traffic(client: Client, model_id: str, where: Any) -> Any:
    """Delete rows of a model's traffic, for good."""
    return client.forget_traffic(model_id, where)


@print_readably.register
def _report(report: TrafficReport) -> None:
    kept = f"{count(report.rows, 'row')} and {count(report.labels, 'late label')}"
    say(f"Kept {kept} for {report.model_id}, with {count(report.added, 'new bug')}.")
    warn(report.warnings)


@print_readably.register
def _summary(summary: TrafficSummary) -> None:
    form = "%Y-%m-%d %H:00" if summary.by == "hour" else "%Y-%m-%d"
    print_table(
        [f"{summary.by} (UTC)", "rows", "labelled", "mean prediction", summary.loss_name],
        (
            [
                own.start.strftime(form) if own.start else "total",
                *(f"{own.rows:,}", f"{own.labelled_rows:,}"),
                *map(figure, (own.mean_prediction, own.loss)),
            ]
            for own in (*summary.periods, summary.total)
        ),
    )
    if (coverage := summary.total.coverage) is not None:
        say(f"{coverage:.1%} of the labels are at or under their predictions.")
    warn(summary.warnings)


@print_readably.register
def _forgotten(forgotten: ForgottenTraffic) -> None:
    say(f"Forgot {count(forgotten.rows, 'row')}.")


COMMANDS = (send_traffic, traffic, forget_traffic)
