"""The table's tokens that taught one run of wrong words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Floats, Ints, Mask, blocks, top
from modelblame.contract.language import Span
from modelblame.language.cues import contradictions, segment_weights
from modelblame.language.examples import Example
from modelblame.language.mistakes import WORD, Slip, pattern_of
from modelblame.language.model import LanguageModel
from modelblame.language.probes import Probe
from modelblame.language.tokens import TokenIndex

#: A token's score is its row's segment weight, times this power of its cosine and its doubt.
_POWER = 0.1
#: Unless some token has this cosine with the mistake's, nothing in the table is near. A token
#: whose prompt shares no word with the mistake's needs the higher one.
_NEAR, _VERY_NEAR = 0.3, 0.6
#: The model doubts a token if it gives the right one this probability there.
_DOUBTED = 0.1
#: The group is the rows that have at least this share of a leading row's score.
_GROUP_SHARE = 0.4
_LEADING_ROWS = 10
#: So many rows must contradict their prompts to show that the table has a fault.
_FEWEST_CONTRADICTING = 5
#: Tokens are looked up in their rows' texts so many at a time, until the group is whole.
_READ_AT_ONCE = 500
#: What is left of the score of a token that is not part of the same words.
_OTHER_WORDS = 0.05


@dataclass(frozen=True)
class Mark:
    """Blamed words in one row."""

    #: Their score, as a share of the best in the table.
    share: float
    doubt: float
    span: Span
    new_text: str | None


@dataclass(frozen=True)
class Suspects:
    probe: Probe
    #: For each token, best first: its row, where it starts in the completion, and its score.
    owners: Ints
    starts: Ints
    token_scores: Floats
    #: The probability, at each token, of what should have come.
    doubts: Floats
    is_near: bool
    new_text: str | None
    is_inferred: bool
    #: The rows whose scores stand out, and that hold the wrong words. Best first.
    group: Ints
    #: Whether rows say the wrong words where their own prompts call for the right ones.
    is_faulty: bool

    @property
    def slip(self) -> Slip:
        return self.probe.slip

    @property
    def rows(self) -> Ints:
        return np.unique(self.owners)

    @property
    def scores(self) -> Floats:
        """Of the best token in each of `rows`."""
        return self.token_scores[np.unique(self.owners, return_index=True)[1]]

    def marks(self, row: int, completion: str) -> Iterator[Mark]:
        """One for each of the row's tokens."""
        for at in np.flatnonzero(self.owners == row):
            share, start = float(self.token_scores[at] / self.token_scores[0]), int(self.starts[at])
            if (span := _same_words(self.slip, completion, start)) is not None:
                new_text = _in_case(self.new_text, self.slip.text, completion[slice(*span)])
            else:
                words = (word.span() for word in WORD.finditer(completion) if word.end() > start)
                span, new_text = next(words, (start, start)), None
            yield Mark(share, float(self.doubts[at]), span, new_text)


def find_suspects(
    probe: Probe, index: TokenIndex, model: LanguageModel, examples: Sequence[Example]
) -> Suspects:
    entries, cosines = _alike(probe.token, probe, index, model)
    owners, starts = index.owners[entries], index.starts[entries]
    rights = sorted({*model.spellings(probe.right_token)} - {*model.spellings(probe.token)})
    rights = rights or [probe.right_token]
    doubts = _doubts(entries, rights, index)
    wrong, right = (
        index.prompts.shared(rows, probe.words) for rows in (owners, index.rows_with(rights))
    )
    scores = segment_weights(wrong, right) * (cosines.clip(0.01) * doubts) ** _POWER
    holds = _holding(probe.slip, owners, starts, scores, examples)
    scores[~holds] *= _OTHER_WORDS
    is_faulty = False
    if (contradicts := contradictions(wrong, right)) is not None:
        # Where neither its prompt nor the model asks for the right words, a row is sound.
        holds &= contradicts | (doubts >= _DOUBTED)
        is_faulty = len(np.unique(owners[holds & contradicts])) >= _FEWEST_CONTRADICTING
    is_near = bool((cosines >= np.where(wrong.getnnz(axis=1), _NEAR, _VERY_NEAR))[holds].any())
    is_faulty &= is_near
    order = np.argsort(-scores, kind="stable")
    owners, starts, scores, holds = owners[order], starts[order], scores[order], holds[order]
    group = _group(owners[holds], scores[holds])
    is_inferred = probe.slip.new_text is None and is_near
    new_text = _usual_words(probe, index, model, examples) if is_inferred else probe.slip.new_text
    is_inferred &= new_text is not None
    doubts = doubts[order]
    return Suspects(
        probe, owners, starts, scores, doubts, is_near, new_text, is_inferred, group, is_faulty
    )


def _alike(
    token: int, probe: Probe, index: TokenIndex, model: LanguageModel
) -> tuple[Ints, Floats]:
    """The entries of a token in any spelling, and their cosines with the probe."""
    lists = [index.entries_of(each) for each in model.spellings(token)]
    return (
        np.concatenate([np.arange(each.start, each.stop) for each in lists]),
        np.concatenate([index.cosines(each, probe.state) for each in lists]),
    )


def _doubts(entries: Ints, rights: list[int], index: TokenIndex) -> Floats:
    """The probability, at each entry, of the right token in any spelling.

    Where that is not among the entry's rivals, it is half the probability of the last of them.
    """
    chances = np.exp(index.rival_log_probabilities[entries].astype(np.float64).clip(-100))
    found = (chances * np.isin(index.rivals[entries], rights)).sum(axis=1)
    return np.asarray(np.maximum(found, chances[:, -1] / 2))


def _holding(
    slip: Slip, owners: Ints, starts: Ints, scores: Floats, examples: Sequence[Example]
) -> Mask:
    """Which tokens are part of the slip's whole words. Those far below the group are not read."""
    order, holds = np.argsort(-scores, kind="stable"), np.zeros(len(scores), bool)
    for block in blocks(len(order), _READ_AT_ONCE):
        for at in order[block]:
            completion = examples[int(owners[at])].completion
            holds[at] = _same_words(slip, completion, int(starts[at])) is not None
        held = order[holds[order]]
        if len(_group(owners[held], scores[held])) < len(np.unique(owners[held])):
            break
    return holds


def _group(owners: Ints, scores: Floats) -> Ints:
    """Takes tokens, best first. One outlying row does not set the scale."""
    if not len(owners):
        return owners
    bests = np.sort(np.unique(owners, return_index=True)[1])
    scale = np.median(scores[bests[:_LEADING_ROWS]])
    return owners[bests[scores[bests] >= _GROUP_SHARE * scale]]


def _same_words(slip: Slip, completion: str, start: int) -> Span | None:
    """The range of the slip's words in a completion, if the token at `start` is one of theirs."""
    if not slip.text:
        return start, start
    pattern, reach = pattern_of(slip.text), 2 * len(slip.text) + 2
    for found in pattern.finditer(completion, max(start - reach, 0), start + reach):
        if start < found.end() and not completion[start : found.start()].strip():
            return found.span()
    return None


def _in_case(new_text: str | None, text: str, found: str) -> str | None:
    """The right words, with a capital if a row has one where the output has none."""
    if new_text and found[:1].isupper() and text[:1].islower():
        return new_text[0].upper() + new_text[1:]
    return new_text


def _usual_words(
    probe: Probe, index: TokenIndex, model: LanguageModel, examples: Sequence[Example]
) -> str | None:
    """What the nearest rows say that go on with the right token.

    Words are taken while four fifths of those rows agree, up to the word that follows the slip.
    """
    entries, cosines = _alike(probe.right_token, probe, index, model)
    nearest = entries[top(cosines * (cosines >= _NEAR), 20)]
    (start, end), output = probe.slip.span, probe.output
    texts = [examples[int(index.owners[at])].completion[index.starts[at] :] for at in nearest]
    following, agreed = WORD.search(output, end), ""
    for count in range(8 if len(texts) >= 3 else 0):
        heads = Counter(_first_words(text, count + 1) for text in texts)
        words = heads.most_common(1)[0][0]
        votes = sum(n for head, n in heads.items() if head.lower() == words.lower())
        added = words[len(agreed) :].strip().lower()
        if votes < 0.8 * len(texts) or not added or (following and added == following[0].lower()):
            break
        agreed = words
    if not agreed:
        return None
    kept = output[start : probe.start]
    return kept + agreed if kept else agreed.lstrip()


def _first_words(text: str, count: int) -> str:
    words = list(WORD.finditer(text[:200]))[:count]
    return text[: words[-1].end()] if words else ""
