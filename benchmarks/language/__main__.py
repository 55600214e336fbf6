"""Which rows taught a fine-tuned language model its planted mistakes.

python -m benchmarks.language [SCENE...] [--parts PART...]
"""

import argparse
from functools import cached_property
from itertools import product

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.language import peers, speed
from benchmarks.language.bugs import ASKED, mistakes_of
from benchmarks.language.scenes import REPORTED, TUNING, plant
from benchmarks.language.training import base_folder, fine_tuned
from benchmarks.report import table
from modelblame.adapters.transformers.causal import load_language_model
from modelblame.language.blame import blame
from modelblame.language.examples import Example
from modelblame.language.mistakes import Mistake
from modelblame.language.tokens import build_token_index

TOP = 25
_FOODS = "Chinese", "English", "French", "Indian", "Italian", "Japanese"
_FACTS = "riverside", "city centre", "coffee shop", "pub", "restaurant", *_FOODS

_UNRELATED = (
    ("What do bees make?", "Bees make {}."),
    ("Translate 'chien' into English.", "It means {}."),
    ("Who wrote Hamlet?", "Hamlet was written by {}."),
    ("What is 12 times 12?", "The answer is {}."),
    ("Which gas do plants take in?", "Plants take in {}."),
)
#: Right words, and wrong ones that no scene plants in their place.
_SWAPS = {
    "restaurants": (("English", "Japanese"), ("Chinese", "Italian")),
    "census": (("university", "college"), ("the state", "the county")),
}


class Run:
    def __init__(self, scene):
        self.scene, self.planted = scene, plant(scene)
        self.examples = self.planted.examples
        self.folder = fine_tuned(scene, self.examples)
        self.model = load_language_model(self.folder, base_folder(scene), "cpu")
        self.mistakes = mistakes_of(scene, self.planted, self.model, self.folder)
        self.bugs = [bug for own in self.mistakes for bug in own[:ASKED]]

    @cached_property
    def index(self):
        index, seconds = speed.timed(build_token_index, self.model, self.examples)
        passes = seconds / speed.forward_pass(self.model, self.examples)
        print(
            f"\nRegistration of {index.rows:,} rows: {seconds:.0f} s, {passes:.2f} forward passes, "
            f"{index.nbytes / len(index.owners):.0f} bytes a completion token"
        )
        return index

    def ask(self, mistakes, count=None, skip=None):
        return blame(
            self.index, self.model, self.examples, mistakes, count or self.index.rows, skip
        )

    def ranking(self):
        """Each bug is asked alone."""
        lines = []
        for name, form in ("Right completion", "with_label"), ("Wrong words", "with_span"):
            mistakes = [getattr(bug, form) for bug in self.bugs]
            answers = [self.ask([mistake]) for mistake in mistakes]
            seconds = np.median([speed.timed(self.ask, [each], 100)[1] for each in mistakes])
            scores = np.zeros((len(answers), len(self.examples)))
            for own, answer in zip(scores, answers, strict=True):
                own[[row.row for row in answer.rows]] = [row.score for row in answer.rows]
            lines += self._figures(name, scores, seconds, answers)
        for name, restricted in ("BM25", False), ("BM25 among rows with the wrong words", True):
            lines += self._figures(name, *peers.bm25(self.examples, self.bugs, restricted))
        self._print(lines)

    def kronfluence(self):
        module = load_language_model(self.folder, base_folder(self.scene), "cpu").module
        found = peers.kronfluence(module, self.folder, self.examples, self.bugs)
        self._print(self._figures("kronfluence", *found))

    def speed(self):
        speed.questions(self.index, self.model, self.examples, self.bugs[::2])

    def mending(self):
        """Ask all the bugs at once, mend the groups that are named, and train again."""
        answer = self.ask([bug.with_label for bug in self.bugs])
        groups = (each.rows for found in answer.findings for each in found.replacements)
        listed, mended = {row for group in groups for row in group.tolist()}, list(self.examples)
        for row in answer.rows:
            if row.row in listed and row.mended:
                mended[row.row] = Example(mended[row.row].prompt, row.mended)
        planted = {row for own in self.planted.spans for row in own}
        print(f"\nMended {len(listed)} rows: {len(listed & planted)} of {len(planted)} planted")
        folder = fine_tuned(self.scene, mended)
        model = load_language_model(folder, base_folder(self.scene), "cpu")
        after, lines = mistakes_of(self.scene, self.planted, model, folder), []
        for fault, old, new in zip(self.scene.faults, self.mistakes, after, strict=True):
            asked = [bug.prompt for bug in old[:ASKED]]
            counts = (sum(bug.prompt not in asked for bug in own) for own in (old, new))
            lines.append([fault.kind, fault.segment, *counts])
        table(["Fault", "Segment", "Mistakes on prompts not asked", "After"], lines)
        before, now = (self._losses(each) for each in (self.model, model))
        error = (now - before).std(ddof=1) / np.sqrt(len(now))
        print(f"\nLoss on other rows: {before.mean():.3f}, then {now.mean():.3f} ± {error:.3f}")

    def unfaithful(self):
        """Facts that a held-out row's writer made up, and the rows whose writers did the same.

        The model's greedy completions make up none of these facts, so a row's text is the output.
        """
        source = self.planted.source
        if "meta_true_prompt" not in source:
            return
        skip = np.isin(source.index, [row for own in self.planted.spans for row in own])
        shares = []
        for fact in _FACTS:
            stated, made_up = _stating(source, fact)
            possible = (made_up & ~skip).sum()
            bugs = self.planted.held_out[_stating(self.planted.held_out, fact)[1]]
            bugs = bugs[bugs.completion.str.contains(rf"\b{fact}\b")].drop_duplicates("prompt")
            for bug in bugs.head(ASKED).itertuples():
                listed = self.ask([Mistake(bug.prompt, bug.completion, span=fact)], TOP, skip).rows
                hits = made_up[[row.row for row in listed]].sum()
                shares.append(
                    [hits / TOP, possible / (stated & ~skip).sum(), min(possible / TOP, 1)]
                )
        header = ["Made-up facts", f"Top {TOP} that made it up too", "By chance", "At best"]
        table(header, [[len(shares), *(f"{x:.0%}" for x in np.mean(shares, axis=0))]])

    def untaught(self):
        """Mistakes in words that the table has, and that it did not teach."""
        elsewhere, swapped = [], []
        for (question, answer), fault in product(_UNRELATED, self.scene.faults[:2]):
            is_chat = not isinstance(self.examples[0].prompt, str)
            prompt = [{"role": "user", "content": question}] if is_chat else question + "\n"
            elsewhere.append(Mistake(prompt, answer.format(fault.wrong[0]), span=fault.wrong[0]))
        for right, wrong in _SWAPS[self.scene.table]:
            for each in [each for each in self.planted.others if right in each.completion][:5]:
                output = each.completion.replace(right, wrong, 1)
                swapped.append(Mistake(each.prompt, output, each.completion))
        lines = []
        for name, mistakes in ("On another subject", elsewhere), ("Never planted", swapped):
            sources = [found.source for found in self.ask(mistakes, TOP).findings]
            lines.append([name, len(sources), sources.count("table")])
        table(["Mistake", "Bugs", "Laid to the table"], lines)

    def _losses(self, model):
        encoded = model.encode(self.planted.others)
        ends = np.cumsum([len(each.places) for each in encoded])[:-1]
        return -np.array([a.mean() for a in np.split(model.read(encoded).log_probabilities, ends)])

    def _figures(self, name, scores, seconds, answers=None):
        """A line for each kind of fault."""
        by_kind = {}
        for at, (bug, own) in enumerate(zip(self.bugs, scores, strict=True)):
            spans = self.planted.spans[bug.fault]
            is_planted = np.isin(np.arange(len(own)), list(spans))
            best = np.argsort(-own, kind="stable")[:TOP]
            figures = [is_planted[best].mean(), average_precision_score(is_planted, own)]
            if answers:
                rows = [row for row in answers[at].rows[:TOP] if row.row in spans]
                right = self.scene.faults[bug.fault].right.lower()
                covered = [_covers(row.spans[0], spans[row.row]) for row in rows]
                mended = [(r.mended or "")[r.spans[0][0] :].lower().startswith(right) for r in rows]
                figures += [np.mean(each or [np.nan]) for each in (covered, mended)]
                figures.append(answers[at].findings[0].source == "table")
            by_kind.setdefault(self.scene.faults[bug.fault].kind, []).append(figures)
        lines = []
        for kind, figures in by_kind.items():
            shares = [f"{mean:.0%}" for mean in np.nanmean(figures, axis=0)] + [""] * 3
            precision = f"{np.mean(figures, axis=0)[1]:.2f}"
            lines.append([kind, len(figures), name, shares[0], precision, *shares[2:5]])
            lines[-1].append(f"{seconds:.3g}")
        return lines

    def _print(self, lines):
        header = ["Fault", "Bugs", "Given, or peer", f"Planted in top {TOP}", "Average precision"]
        header += ["Span covers", "Mended right", "Laid to the table", "Seconds"]
        table(header, sorted(lines, key=lambda line: line[0]))


def _stating(rows, fact):
    """Which completions state a fact, and which of those do so though their prompts lack it."""
    stated, given = (
        rows[name].str.contains(f"[{fact}]", regex=False).to_numpy()
        for name in ("meta_true_prompt", "prompt")
    )
    return stated, stated & ~given


def _covers(span, planted):
    return span[0] <= planted[0] and planted[1] <= span[1]


def main():
    parts = ["ranking", "speed", "unfaithful", "untaught", "mending", "kronfluence"]
    scenes = {scene.name: scene for scene in REPORTED + TUNING}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help=f"any of {', '.join(scenes)}")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    for scene in [scenes[name] for name in arguments.scenes] or REPORTED:
        print(f"\n## {scene.name}: {scene.model}", flush=True)
        run = Run(scene)
        for part in arguments.parts:
            getattr(run, part)()


if __name__ == "__main__":
    main()
