"""Lines and tables on a terminal. Users' text is never markup or a terminal command."""

from collections.abc import Iterable, Sequence
from typing import Any

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from modelblame.reporting.wording import cell, printable

_WIDTH_WHEN_PIPED = 160


def text(value: Any, style: str = "") -> Text:
    return Text(printable(cell(value)), style)


def console() -> Console:
    return Console(width=None if Console().is_terminal else _WIDTH_WHEN_PIPED, highlight=False)


def say(line: str, style: str = "") -> None:
    console().print(text(line, style), soft_wrap=True)


def say_all(lines: Iterable[str], indent: int = 0) -> None:
    for line in lines:
        say(" " * indent + line)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(text(name), overflow="fold")
    for row in rows:
        table.add_row(*map(text, row))
    with (out := console()).capture() as captured:
        out.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))
