"""Examples as the docs give them, so that what they show is what is tested."""

import re
import shlex
import subprocess

from tests.support.servers import ROOT


def blocks(page, language, replacements=None, folder=ROOT / "docs"):
    """A page's code blocks, with its made-up hosts and secrets replaced."""
    text = (folder / f"{page}.md").read_text()
    for example, real in (replacements or {}).items():
        text = text.replace(example, real)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def variables(page, replacements):
    return dict(word.split("=", 1) for word in shlex.split(blocks(page, "sh", replacements)[0]))


def follow(service, script):
    """Run a page's commands against a service that is up, and return all that they print.

    `ID` stands for the id of the job that was printed last.
    """
    printed = ""
    for line in script.replace("\\\n", "").splitlines():
        if line.startswith(("pip ", "export ", "modelblame serve")):
            continue
        jobs = re.findall(r"^(\S+): succeeded", printed, re.MULTILINE)
        program, *words = (jobs[-1] if w == "ID" else w for w in shlex.split(line, comments=True))
        if program == "modelblame":
            done = service.command(*words)
        else:
            done = subprocess.run([program, *words], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), f"{line}\n{done.stdout}{done.stderr}"
        printed += done.stdout
    return printed


def assert_shown(page, printed):
    """Figures may differ between versions of the numerical libraries, so only words count."""

    def words(text):
        return " ".join(re.sub(r"[\d.,%-]+", " ", text).split())

    for part in re.split(r"\n|\.\.\.", "".join(blocks(page, "text"))):
        assert words(part) in words(printed), f"{part}\n{printed}"
