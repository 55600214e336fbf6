"""The group of a language model's rows that has the same wrong words, and what mends it.

The ranking points at some rows. The group is the condition that best gathers the rows like them:
phrases of the bug's prompt, or values of other columns. Words that are wrong for the bug are often
right elsewhere, so rows whose prompts call for them count against a condition.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from modelblame.arrays import Ints, Mask, spaced
from modelblame.contract.conditions import Bounds, Where
from modelblame.contract.diagnoses import Cause, Contrast
from modelblame.contract.language import text_of
from modelblame.contract.repairs import Repair
from modelblame.contract.spelling import folded
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.facets import Facet
from modelblame.errors import InputError, show
from modelblame.language.blame import Finding, Replacement
from modelblame.language.mistakes import WORD, Mistake, pattern_of

# A condition must hold for this share of the most blamed rows.
_LEADERS, _LEAST_COVER = 15, 0.7
_LONGEST_PHRASE, _MOST_PHRASES, _MOST_CONDITIONS = 4, 2000, 3
# Log likelihood ratios: of a whole group, and what one more condition must add.
_LEAST_EVIDENCE, _LEAST_GAIN = 15.0, 5.0
_FEWEST_ROWS, _LEAST_RATE = 5, 0.1
# The share of a group's rows with the words whose prompts may call for them.
_MOST_HONEST = 0.05
_SAMPLED_ROWS, _CUES_TRIED, _EXAMPLES = 500, 100, 10


@dataclass(frozen=True)
class _Test:
    """One condition: a phrase that a column of the prompt contains, or another column's value."""

    column: str
    condition: Any
    met: Mask
    is_phrase: bool = False


@dataclass(frozen=True)
class _Table:
    columns: Columns
    facets: list[Facet]

    @cached_property
    def prompts(self) -> dict[str, pd.Series]:
        """By column, without letter case."""
        names = (feature.name for feature in self.columns.signature.features)
        cells = {name: self.columns.cells(name, "where").astype(object) for name in names}
        return {
            name: own.fillna("").map(folded).astype("string[pyarrow]")
            for name, own in cells.items()
        }

    def containing(self, column: str, phrase: str) -> Mask:
        return np.asarray(self.prompts[column].str.contains(phrase, regex=False), dtype=bool)

    def saying(self, words: str | None) -> Mask:
        """The rows whose completions have these words."""
        targets = self.columns.dataset.targets
        if not (words and words.strip()):
            return np.zeros(len(targets), dtype=bool)
        search = pattern_of(words).search
        return np.array([search(text) is not None for text in targets], dtype=bool)


def find_causes(
    columns: Columns,
    decisions: Decisions,
    facets: list[Facet],
    ids: Sequence[str],
    mistakes: Sequence[Mistake],
    findings: Sequence[Finding],
) -> list[Cause]:
    """Leads, the one for the most bugs first. What has been decided is not found again."""
    table, found = _Table(columns, facets), list[tuple[str, Mask, Cause]]()
    for name, mistake, finding in zip(ids, mistakes, findings, strict=True):
        for blamed in finding.replacements if finding.source == "table" else ():
            if not blamed.text.strip() or len(blamed.rows) < _FEWEST_ROWS:
                continue
            words, leaders = folded(blamed.text), blamed.rows[:_LEADERS]
            for place, (other, rows, known) in enumerate(found):
                if other == words and rows[leaders].mean() >= _LEAST_COVER:
                    helps = list(dict.fromkeys([*known.helps, name]))
                    found[place] = other, rows, replace(known, helps=helps)
                    break
            else:
                if cause := _explain(table, blamed, folded(text_of(mistake.prompt)), name):
                    found.append((words, columns.meet(cause.where), cause))
    causes = [cause for _, _, cause in found if _is_undecided(cause, decisions, columns)]
    return sorted(causes, key=lambda cause: (-len(cause.helps), -cause.rows))


def _is_undecided(cause: Cause, decisions: Decisions, columns: Columns) -> bool:
    assert cause.repair is not None
    try:
        decisions.with_repair(cause.repair, columns)
    except InputError:
        return False
    return True


def _explain(table: _Table, blamed: Replacement, prompt: str, bug_id: str) -> Cause | None:
    wrong, right = table.saying(blamed.text), table.saying(blamed.new_text)
    cue = _honest_cue(table, wrong, right & ~wrong, prompt)
    honest = wrong & cue.met if cue else np.zeros_like(wrong)
    leaders = blamed.rows[:_LEADERS]
    if honest[leaders].mean() > 0.5:
        return None
    suspect = wrong & ~honest if cue else np.isin(np.arange(len(wrong)), blamed.rows)
    tests = _best_conditions(list(_tests(table, prompt, leaders[~honest[leaders]])), suspect)
    where = _as_where(tests)
    met = table.columns.meet(where)
    rows = met & wrong
    if (
        not tests
        or rows.sum() < max(_FEWEST_ROWS, _LEAST_RATE * met.sum())
        or _evidence(met, suspect) < _LEAST_EVIDENCE
        or honest[rows].mean() > _MOST_HONEST
        or suspect[rows].mean() < 0.5
    ):
        return None
    return _cause(table, blamed, where, met, wrong, right, cue, bug_id)


def _phrases(text: str) -> Iterator[str]:
    """Runs of a few words, the shortest first. Each starts and ends with a letter or a digit."""
    words = [word.span() for word in WORD.finditer(text) if word[0].isalnum()]
    for length in range(_LONGEST_PHRASE):
        for first, last in zip(words, words[length:], strict=False):
            if "\n" not in (phrase := text[first[0] : last[1]]):
                yield phrase


def _honest_cue(table: _Table, wrong: Mask, right: Mask, prompt: str) -> _Test | None:
    """The phrase that calls for the wrong words in other prompts, and that the bug's lacks.

    For example, prompts with `area[city centre]` are right to be answered with "city centre".
    """
    rows = np.flatnonzero(wrong)
    rows, best, best_fit = rows[spaced(len(rows), _SAMPLED_ROWS)], None, 0.0
    for column, texts in table.prompts.items():
        counts = Counter(own for text in texts.iloc[rows] for own in dict.fromkeys(_phrases(text)))
        absent = [(own, n) for own, n in counts.most_common() if own not in prompt]
        for phrase, times in absent[:_CUES_TRIED]:
            if times < 0.3 * len(rows):
                break
            met = table.containing(column, phrase)
            both, rate = np.count_nonzero(met & wrong), wrong[met].mean()
            elsewhere = (wrong.sum() - both) / max(np.count_nonzero(~met), 1)
            calls = rate >= max(0.5, 2 * elsewhere) and right[met].mean() < 0.1
            if calls and (fit := both / (met.sum() + wrong.sum())) > best_fit:
                best, best_fit = _Test(column, phrase, met, True), fit
    return best


def _tests(table: _Table, prompt: str, leaders: Ints) -> Iterator[_Test]:
    """The conditions that most of the leaders meet."""
    needed = _LEAST_COVER * len(leaders)
    for facet in (own for own in table.facets if not own.is_feature):
        codes = facet.codes[leaders]
        if facet.ranges is not None and codes.min() > 0:
            low, high = facet.describe(int(codes.min()))[1], facet.describe(int(codes.max()))[2]
            met = (facet.codes >= codes.min()) & (facet.codes <= codes.max())
            yield _Test(facet.column, Bounds(min=low, max=high), met)
        elif (code := int(np.bincount(codes).argmax())) and (codes == code).sum() >= needed:
            yield _Test(facet.column, facet.describe(code)[0], facet.codes == code)
    phrases = list(dict.fromkeys(_phrases(prompt)))
    for column, texts in table.prompts.items():
        theirs = texts.iloc[leaders].tolist()
        shared = [own for own in phrases if sum(own in text for text in theirs) >= needed]
        for phrase in shared[:_MOST_PHRASES]:
            yield _Test(column, phrase, table.containing(column, phrase), True)


def _best_conditions(tests: list[_Test], suspect: Mask) -> list[_Test]:
    """Add the best condition while one helps, and then drop those that the others make idle."""

    def evidence(chosen: list[_Test]) -> float:
        return _evidence(np.all([own.met for own in chosen], axis=0), suspect) if chosen else 0.0

    chosen: list[_Test] = []
    while tests and len(chosen) < _MOST_CONDITIONS:
        best = max(tests, key=lambda test: evidence([*chosen, test]))
        if evidence([*chosen, best]) < evidence(chosen) + _LEAST_GAIN:
            break
        chosen.append(best)
        tests = [own for own in tests if best.is_phrase or own.column != best.column]
    for test in list(chosen):
        others = [own for own in chosen if own is not test]
        if evidence(others) > evidence(chosen) - _LEAST_GAIN:
            chosen = others
    return chosen


def _evidence(met: Mask, suspect: Mask) -> float:
    """The log likelihood ratio of a higher rate of suspects in the group, against one rate."""

    def likelihood(hits: int, rows: int) -> float:
        rate = hits / max(rows, 1)
        return float(xlogy(hits, rate) + xlogy(rows - hits, 1 - rate))

    inside, size, total = int((met & suspect).sum()), int(met.sum()), int(suspect.sum())
    if inside * len(met) <= total * size:
        return 0.0
    apart = likelihood(inside, size) + likelihood(total - inside, len(met) - size)
    return apart - likelihood(total, len(met))


def _as_where(tests: list[_Test]) -> Where:
    where: Where = {own.column: own.condition for own in tests if not own.is_phrase}
    for column in dict.fromkeys(own.column for own in tests if own.is_phrase):
        phrases = [own.condition for own in tests if own.column == column]
        where[column] = Bounds(contains=phrases[0] if len(phrases) == 1 else phrases)
    return where


def _cause(
    table: _Table,
    blamed: Replacement,
    where: Where,
    met: Mask,
    wrong: Mask,
    right: Mask,
    cue: _Test | None,
    bug_id: str,
) -> Cause:
    columns, rows, new = table.columns, met & wrong, blamed.new_text
    group = where | {columns.label_column: Bounds(contains=blamed.text)}
    evidence = f"{rows.sum():,} of the {met.sum():,} rows like this say {show(blamed.text)}"
    if new and (agreeing := np.count_nonzero(met & right & ~wrong)):
        evidence += f", and {agreeing:,} say {show(new)}"
    evidence += "."
    if cue is not None:
        evidence += f" Elsewhere those words answer prompts with {show(cue.condition)}."
    if blamed.is_inferred:
        evidence += " The new words are those of the nearest other rows; check them."
    if new is None:
        repair = Repair(where=group, remove=True)
    else:
        spellings = _spellings(blamed.text, columns.dataset.targets[rows])
        changes = [{"text": own, "new_text": _in_case(new, blamed.text, own)} for own in spellings]
        repair = Repair(where=where, replace=[c for c in changes if c["text"] != c["new_text"]])

    def shares(among: Mask, says_wrong: Mask, says_right: Mask) -> list[float]:
        kinds = np.where(says_wrong, 0, np.where(says_right, 1, 2))[among]
        return list(map(float, np.bincount(kinds, minlength=3) / max(len(kinds), 1)))

    contrast = Contrast(
        "What the completions say",
        [blamed.text, new or "(no right words are known)", "neither"],
        shares(met, wrong, right),
        shares(~met, wrong, right),
        shares(met, np.zeros_like(wrong), wrong | right) if new else None,
    )
    return Cause(
        where=group,
        rows=int(rows.sum()),
        fault="words",
        column=columns.label_column,
        evidence=evidence,
        examples=columns.dataset.ids_of(blamed.rows[rows[blamed.rows]][:_EXAMPLES]),
        helps=[bug_id],
        repair=repair,
        proven=False,
        verification=None,
        contrast=contrast,
    )


def _spellings(words: str, completions: Any) -> list[str]:
    """The ways in which these completions write the words, the commonest first."""
    pattern: re.Pattern[str] = pattern_of(words)
    counts = Counter(found[0] for text in completions for found in pattern.finditer(text))
    return [own for own, _ in counts.most_common(100)]


def _in_case(new: str, words: str, spelling: str) -> str:
    return new[:1].upper() + new[1:] if spelling[0].isupper() and words[0].islower() else new
