"""Put a message that was written for the API's callers into the running command's words."""

import re

import click

# A quoted value is the user's own, and stays.
_API_WORDS = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)|(?<![\w.-])(?P<field>[a-z]+_\w+)""")
_FEATURES_OF_A_BUG = re.compile(r"^bugs\[(\d+)\]\.features(?= )")


def in_command_words(message: str) -> str:
    """For example, `label_column` becomes `--label-column`, if the command has that option."""
    command = click.get_current_context().command
    flags = {own.name: own.opts[0] for own in command.params if isinstance(own, click.Option)}
    flags |= {flag.lstrip("-").replace("-", "_"): flag for flag in flags.values()}
    message = _FEATURES_OF_A_BUG.sub(lambda found: f"Bug {int(found[1]) + 1}", message)
    return _API_WORDS.sub(lambda found: flags.get(found["field"], found[0]), message)
