"""The client commands for diagnoses and repairs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from modelblame import Client
from modelblame.contract.actions import ACTIONS
from modelblame.contract.repairs import Repair, repeated
from modelblame.errors import InputError
from modelblame.reporting import wording
from modelblame_service.cli.connection import (
    bug_options,
    client_command,
    json_object,
    listing_command,
    no_wait_option,
    plot_option,
    with_sentence,
)

_FLAGS = {name: flag for kind in ACTIONS for name, flag in kind.flags.items()}


def _action_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for name, flag in reversed(_FLAGS.items()):
        how: dict[str, Any] = {"is_flag": True, "default": None}
        if flag.arguments:
            types, names = tuple(flag.arguments.values()), " ".join(flag.arguments)
            how = {"type": types if types[1:] else types[0], "metavar": names, "multiple": True}
        click.option(_option(name), help=flag.help, **how)(function)
    return function


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@client_command()
@click.argument("model_id")
@bug_options
@click.option("--where", callback=json_object, metavar="JSON", help="Take only these open bugs.")
@click.option("--max-refits", type=int, help="The most trainings. Default: 8.")
@plot_option
@no_wait_option
def diagnose(client: Client, model_id: str, plot: Path | None = None, **options: Any) -> Any:
    """Name what went wrong in the training table or in serving, and prove the remedy.

    BUGS is as for `fix`. Given nothing, it takes the newest traffic and the open bugs, or with no
    open bug the holdout's errors.
    """
    job = client.diagnose(model_id, **with_sentence(options))
    if plot is not None and job.result is not None and job.result.causes:
        client.save_plot("diagnoses", job.id, plot)
    return job


diagnoses = listing_command("diagnoses", Client.diagnoses, Client.get_diagnosis)


@client_command()
@click.argument("model_id")
@click.option("--diagnosis", metavar="ID", help="Accept the repair of one of its causes.")
@click.option("--cause", type=click.IntRange(min=1), help="That cause's number. Default: 1.")
@click.option("--again", metavar="REPAIR", help="Repeat a carried repair, for the new rows.")
@click.option("--where", callback=json_object, metavar="JSON", help="The rows. {} is all of them.")
@_action_options
def repair(
    client: Client,
    model_id: str,
    diagnosis: str | None = None,
    cause: int | None = None,
    again: str | None = None,
    **given: Any,
) -> Any:
    """Record a decision on a group of training rows, which the next refit trains with.

    Give --diagnosis, --again, or else --where and one action. --add may come with --scale. Repeat
    an action's option for more columns, values or labels.
    """
    if again is not None:
        if diagnosis is not None or cause is not None or given:
            raise click.UsageError("--again takes no other option.")
        return client.repair(model_id, _standing(client, model_id, again))
    if diagnosis is not None and not given:
        return client.repair(model_id, _proposed(client, model_id, diagnosis, cause or 1))
    actions = sum(bool(given.keys() & kind.flags) for kind in ACTIONS)
    if diagnosis is not None or cause is not None or "where" not in given or actions != 1:
        *others, last = map(_option, _FLAGS)
        raise click.UsageError(
            f"Give --diagnosis ID, or else --where with one of {', '.join(others)} and {last}."
        )
    try:
        action = {name: flag.read(given[name]) for name, flag in _FLAGS.items() if name in given}
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    return client.repair(model_id, given | action)


def _standing(client: Client, model_id: str, repair_id: str) -> Repair:
    for stored in client.repairs(model_id):
        if stored.id == repair_id and stored.undone_at is None:
            return repeated(
                Repair.model_validate(stored.model_dump(include=set(Repair.model_fields)))
            )
    raise InputError(f"No repair of that id stands on {model_id}.")


def _proposed(client: Client, model_id: str, diagnosis_id: str, number: int) -> Repair:
    job = client.get_diagnosis(diagnosis_id, wait=True)
    assert job.result is not None, "a diagnosis that succeeded has a result"
    if job.model_id != (named := client.model(model_id).id):
        raise InputError(f"That diagnosis is of {job.model_id}. Run one of {named} to repair it.")
    if number > len(causes := job.result.causes):
        found = wording.count(len(causes), "cause")
        raise InputError(f"That diagnosis found {found}, so there is no cause {number} to accept.")
    return wording.repair_to_accept(causes[number - 1])


@client_command()
@click.argument("model_id")
@click.option("--undo", metavar="REPAIR", multiple=True)
def repairs(client: Client, model_id: str, undo: Any = ()) -> Any:
    """List a model's repairs, after undoing some if asked."""
    for repair_id in undo:
        client.undo_repair(model_id, repair_id)
    return client.repairs(model_id)


COMMANDS = (diagnose, diagnoses, repair, repairs)
