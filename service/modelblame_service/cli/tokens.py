"""The client commands for tokens."""

from typing import Any, get_args

import click

from modelblame import Client
from modelblame.contract.resources import Role
from modelblame_service.cli.connection import client_command


@client_command()
@click.argument("name")
@click.option("--role", type=click.Choice(get_args(Role)), required=True)
def create(client: Client, name: str, role: Role) -> Any:
    """Make a token and print it. It cannot be shown again."""
    return client.create_token(name, role)


@client_command("list")
def list_tokens(client: Client) -> Any:
    """List the tokens, without their secrets."""
    return client.tokens()


@client_command()
@click.argument("name")
def revoke(client: Client, name: str) -> None:
    """Refuse a token from now on."""
    client.revoke_token(name)


COMMANDS = (click.Group("token", [create, list_tokens, revoke], help="Manage named tokens."),)
