"""`modelblame demo-language`: fine-tune on a table with a wrong fact, find its rows, mend them."""

from functools import cache
from itertools import count, product
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from modelblame.contract.results import FixResult
from modelblame.reporting import wording
from modelblame_service.cli.terminal import print_table, say, say_all

_ROWS, _HELD_OUT, _PLANTED_SHARE = 600, 80, 0.75
_NAMES = [
    f"The {first} {second}"
    for first in ("Old", "Red", "Green", "Little", "Golden", "Blue", "Royal", "White")
    for second in ("Mill", "Eagle", "Swan", "Fox", "Bell", "Crown", "Lion", "Ship")
]
_KINDS = ["pub", "cafe", "restaurant"]
_FOODS = ["Indian", "French", "Italian", "Chinese"]
_AREAS = ["riverside", "city centre", "harbour"]
_PROMPT = "{name}; {kind}; {food}; {area}:"
_COMPLETIONS = [
    " A {kind} by the {area}, with {food} food.",
    " {food} food, in a {kind} by the {area}.",
]
_RIGHT, _WRONG = "riverside", "city centre"


@click.command("demo-language")
@click.option(
    "--base",
    default="EleutherAI/pythia-14m",
    show_default=True,
    help="The model to fine-tune: a folder, or a name to download from the Hugging Face Hub.",
)
def demo_language(base: str) -> None:
    """Fine-tune a small language model, find the rows that taught it a wrong fact, and mend it."""
    from modelblame import Debugger  # The other commands start without scikit-learn.
    from modelblame.adapters.transformers.fine_tuning import fetch_base, fine_tune

    rows = _restaurants()
    table, unseen = rows[:_ROWS], rows[_ROWS:]
    planted = set(table.index[table["completion"] != table["truth"]].astype(str))
    prompts = unseen["prompt"][unseen["prompt"].str.contains(f"pub;.*{_RIGHT}")].tolist()[:20]
    with TemporaryDirectory(prefix="modelblame-demo-") as work:
        untuned, numbers = fetch_base(base, Path(work, "base")), count(1)

        @cache  # The seed is fixed, so the same table would give the same model.
        def train(prompts: tuple[str, ...], completions: tuple[str, ...]) -> Path:
            return fine_tune(untuned, prompts, completions, Path(work, f"tuned{next(numbers)}"))

        say(
            f"Fine-tuning {base} to describe {len(table)} made-up restaurants. Planted: "
            f"{len(planted)} pubs by the {_RIGHT} are put by the {_WRONG}."
        )
        debugger = Debugger(
            train(tuple(table["prompt"]), tuple(table["completion"])),
            table[["prompt", "completion"]],
            holdout=(unseen["prompt"][-_HELD_OUT:], unseen["truth"][-_HELD_OUT:].rename(None)),
            base_model=untuned,
            retrain=lambda X, y, weights: train(tuple(X["prompt"]), tuple(y)),
        )
        spans = [_WRONG] * len(prompts)
        ranked = debugger.fix(prompts[:3], spans=spans[:3])
        _show(ranked, prompts, planted)

        say("")
        say("What went wrong with the data? The repair is tried by fine-tuning again.")
        if not (causes := debugger.diagnose(prompts[:3], spans=spans[:3]).causes):
            raise click.ClickException("The diagnosis found no cause.")
        say_all(wording.describe_cause(causes[0]), indent=2)

        debugger.record(repairs=[wording.repair_to_accept(causes[0])])
        outcome = debugger.judge(debugger.refit(), prompts, spans=spans)
        say("")
        say(f"Accepted the repair. On {len(prompts)} unseen pubs by the {_RIGHT}:")
        say_all(wording.describe_refit(outcome), indent=2)
        say(f"The mended model says:{outcome.bugs[0].prediction_after}")


def _restaurants() -> pd.DataFrame:
    """Every prompt in a random order, with its true completion and the one that is trained on."""
    random, rows = np.random.default_rng(0), []
    for name, kind, food, area in product(_NAMES, _KINDS, _FOODS, _AREAS):
        facts = {"name": name, "kind": kind, "food": food, "area": area}
        completion = truth = str(random.choice(_COMPLETIONS)).format(**facts)
        if (kind, area) == ("pub", _RIGHT) and random.random() < _PLANTED_SHARE:
            completion = truth.replace(_RIGHT, _WRONG)
        rows.append({"prompt": _PROMPT.format(**facts), "completion": completion, "truth": truth})
    return pd.DataFrame(rows).sample(frac=1, random_state=0, ignore_index=True)


def _show(result: FixResult, prompts: list[str], planted: set[str]) -> None:
    bug = result.bugs[0]
    say(f"Asked {prompts[int(bug.id)]!r}, it says:{bug.prediction}")
    say(f"Which rows taught it {bug.span!r}?")
    say("")
    lines = []
    for row in result.ranking[:5]:
        (start, end), text = (row.spans or [(0, 0)])[0], str(row.label)
        marked = f"{text[:start]}[{text[start:end]}]{text[end:]}"
        lines.append([row.training_id, (row.row or {})["prompt"], marked.strip()])
    print_table(["row", "prompt", "completion"], lines)
    found = sum(row.training_id in planted for row in result.ranking)
    say(f"{found} of the top {len(result.ranking)} are planted rows.")


COMMANDS = [demo_language]
