"""The client commands by which a team shares its work on a model."""

from typing import Any, get_args

import click

from modelblame import Client
from modelblame.contract.team import Deed
from modelblame_service.cli.connection import client_command


@client_command()
@click.argument("model_id")
@click.option("--done", metavar="JOB_ID", multiple=True, help="Take this job off the list first.")
def todo(client: Client, model_id: str, done: tuple[str, ...] = ()) -> Any:
    """List what waits for a person: new causes, failed checks, rows to review, a refit."""
    for job_id in done:
        client.mark_done(model_id, job_id)
    return client.todo(model_id)


@client_command("next-rows")
@click.argument("fix_id")
@click.option("--count", type=int, help="How many rows. Default: 3. With 0, give yours back.")
@click.option("--start", type=int, help="Pass over this many rows at the top of the ranking.")
def next_rows(client: Client, fix_id: str, **options: int) -> Any:
    """Get your next rows to review. No other reviewer is given them for five minutes."""
    return client.next_rows(fix_id, **options)


@client_command()
@click.argument("model_id")
@click.option("--person", help="Only what this token's holder did.")
@click.option("--action", type=click.Choice(get_args(Deed)), help="Only this kind of action.")
def history(client: Client, model_id: str, **filters: Any) -> Any:
    """List who decided, undid or deleted what, on every version of a model."""
    return client.history(model_id, **filters)


COMMANDS = (todo, next_rows, history)
