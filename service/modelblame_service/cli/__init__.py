"""The `modelblame` command."""

from typing import Any

import click

from modelblame import ModelblameError
from modelblame.reporting.wording import printable
from modelblame_service.cli import (
    demo,
    demo_language,
    diagnosing,
    evaluating,
    fixing,
    integrations,
    models,
    reviewing,
    serving,
    team,
    tokens,
    traffic,
)


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except ModelblameError as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="modelblame")
def main() -> None:
    """git blame for wrong predictions: find their cause, and test the remedy.

    Start with `serve`, and `register` a model with its training table. Then:

    \b
      A prediction is wrong       fix or diagnose, then review or repair, then refit
      An alert fired              send-traffic, then diagnose
      A new version is worse      diff, or diagnose --since
      A language model is wrong   fix --prompt TEXT --span WORDS
    """


for module in (
    serving,
    demo,
    demo_language,
    models,
    fixing,
    diagnosing,
    reviewing,
    team,
    traffic,
    evaluating,
    integrations,
    tokens,
):
    for command in module.COMMANDS:
        main.add_command(command)
