"""The client command that sets a version beside an earlier one."""

from typing import TYPE_CHECKING, Any

import click

from modelblame.contract.versions import PREVIOUS
from modelblame_service.cli.connection import client_command, no_wait_option

if TYPE_CHECKING:
    from modelblame import Client


@client_command()
@click.argument("model_id")
@click.option("--since", default=PREVIOUS, metavar="ID", help="Default: the version before it.")
@click.option("--limit", type=int, help="The most rows ranked. Default: 25.")
@no_wait_option
def diff(client: "Client", model_id: str, **options: Any) -> Any:
    """Show what changed since an earlier version, which bugs are new, and what is to blame."""
    return client.fix(model_id, **options)


COMMANDS = (diff,)
