"""Configuration as the docs give it, so that what they show is what is tested."""

import re
import shlex

from tests.support.servers import ROOT


def blocks(page, language, replacements=None, folder=ROOT / "docs"):
    """A page's code blocks, with its made-up hosts and secrets replaced."""
    text = (folder / f"{page}.md").read_text()
    for example, real in (replacements or {}).items():
        text = text.replace(example, real)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def variables(page, replacements):
    return dict(word.split("=", 1) for word in shlex.split(blocks(page, "sh", replacements)[0]))
