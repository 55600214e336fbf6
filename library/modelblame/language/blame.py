"""Rank the rows that taught a model its mistakes. docs/mathematics.md has the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from modelblame.arrays import Floats, Ints, Mask, top
from modelblame.contract.language import Span
from modelblame.language.examples import Example
from modelblame.language.mistakes import Mistake, with_outputs
from modelblame.language.model import LanguageModel
from modelblame.language.probes import is_from_base, probes_of
from modelblame.language.suspects import Suspects, find_suspects
from modelblame.language.tokens import TokenIndex


@dataclass(frozen=True)
class BlamedRow:
    row: int
    score: float
    #: The model's probability, at the first span, of what should have come.
    doubt: float
    #: The ranges of its completion that are to blame, the most blamed first.
    spans: list[Span]
    #: The completion with the right words in those places, if they are known.
    mended: str | None
    #: The positions of the mistakes that blame it.
    mistakes: list[int]


@dataclass(frozen=True)
class Replacement:
    """Wrong words, and the group of rows that taught them."""

    text: str
    new_text: str | None
    #: Whether `new_text` is what the table's other rows say there, and not what the bug gave.
    is_inferred: bool
    #: Best first, however many rows were asked for.
    rows: Ints


@dataclass(frozen=True)
class Finding:
    """Where one mistake came from. `unknown` means that only sound rows, or none, are near."""

    output: str
    source: Literal["table", "base_model", "unknown"]
    replacements: list[Replacement]


@dataclass(frozen=True)
class Blame:
    rows: list[BlamedRow]
    #: One for each mistake.
    findings: list[Finding]


def blame(
    index: TokenIndex,
    model: LanguageModel,
    examples: Sequence[Example],
    mistakes: Sequence[Mistake],
    count: int = 100,
    skip: Mask | None = None,
) -> Blame:
    """The `count` most blamed rows, leaving out those in `skip`. Each mistake weighs the same."""
    scores = np.zeros(index.rows)
    found: list[tuple[int, Suspects]] = []
    findings = []
    for position, mistake in enumerate(with_outputs(model, mistakes)):
        probes = probes_of(mistake, model, index)
        own = [find_suspects(probe, index, model, examples) for probe in probes]
        findings.append(_finding(mistake, own, model))
        near = [each for each in own if each.is_near]
        found += [(position, each) for each in near]
        if near:
            scores += _row_scores(near, index.rows)
    if skip is not None:
        scores[skip] = 0
    rows = [_blamed(row, scores[row], examples[row], found) for row in top(scores, count).tolist()]
    return Blame(rows, findings)


def _row_scores(found: list[Suspects], rows: int) -> Floats:
    """A row's score is that of its best token, and the best row's is 1."""
    scores = np.zeros(rows)
    for each in found:
        scores[each.rows] = np.maximum(scores[each.rows], each.scores)
    return np.asarray(scores / scores.max())


def _finding(mistake: Mistake, found: list[Suspects], model: LanguageModel) -> Finding:
    """A fault in the table is to blame even if the base model leaned the same way."""
    replacements = [
        Replacement(each.slip.text, each.new_text, each.is_inferred, each.group)
        for each in found
        if each.is_near
    ]
    output = mistake.output or ""
    is_faulty = any(each.is_faulty for each in found)
    if not is_faulty and is_from_base(mistake, [each.probe for each in found], model):
        return Finding(output, "base_model", replacements)
    return Finding(output, "table" if replacements else "unknown", replacements)


def _blamed(
    row: int, score: float, example: Example, found: list[tuple[int, Suspects]]
) -> BlamedRow:
    """Keeps the spans that have half the row's best score. Of two that overlap, the better."""
    marks = [
        (mark, position)
        for position, suspects in found
        for mark in suspects.marks(row, example.completion)
    ]
    marks.sort(key=lambda pair: -pair[0].share)
    best = marks[0][0]
    edits: dict[Span, str | None] = {}
    mistakes = set()
    for mark, position in marks:
        if mark.share >= best.share / 2:
            start, end = mark.span
            mistakes.add(position)
            if all(end <= first or last <= start for first, last in edits):
                edits.setdefault(mark.span, mark.new_text)
    mended = example.completion
    for (start, end), new_text in sorted(edits.items(), reverse=True):
        if new_text is not None:
            mended = mended[:start] + new_text + mended[end:]
    is_mended = mended != example.completion
    return BlamedRow(
        row, float(score), best.doubt, list(edits), mended if is_mended else None, sorted(mistakes)
    )
