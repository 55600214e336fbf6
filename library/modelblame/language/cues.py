"""What the words of the prompts say about a choice between wrong words and right ones.

Say that a model wrote "city centre" for a prompt with "riverside" and "Mill". Across the table,
"riverside" is a cue for the right words. Among the rows with that cue, "Mill" goes with the wrong
words: it names the segment. Rows that have both, and say "city centre", are the likely teachers.
"""

import re
import zlib
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from modelblame.arrays import Floats, Ints, Mask, Matrix
from modelblame.language.examples import Prompt
from modelblame.language.mistakes import LETTER

_WORD = re.compile(rf"{LETTER}+|\w")
#: What is left of a row's weight without any cue, and again without any word of the segment.
_FLOOR = 0.05
#: The standard errors that are taken off the log odds ratio of a cue, and of a segment's word.
_CUE_ERRORS, _SEGMENT_ERRORS = 2.0, 1.0
#: A prompt calls for the right words if it has a cue of this strength.
_CALLS_FOR = 2.0


def words_of(prompt: Prompt) -> Ints:
    """Hashes of its distinct words, from the last word to the first."""
    if not isinstance(prompt, str):
        prompt = " ".join(str(message.get("content") or "") for message in prompt)
    words = dict.fromkeys(reversed(_WORD.findall(prompt.lower())))
    return np.array([zlib.crc32(word.encode()) for word in words], np.uint32)


@dataclass(frozen=True)
class PromptWords:
    """The words of row `r` are `hashes[starts[r]:][:counts[r]]`."""

    hashes: Ints
    starts: Ints
    counts: Ints

    def shared(self, rows: Ints, words: Ints) -> Matrix:
        """(rows, words): 1 where the row's prompt has the word. `words` are sorted."""
        counts = self.counts[rows].astype(np.int64)
        owners = np.repeat(np.arange(len(rows)), counts)
        shifts = self.starts[rows] - (np.cumsum(counts) - counts)
        hashes = self.hashes[np.arange(len(owners)) + shifts[owners]]
        found = np.isin(hashes, words)
        places = owners[found], np.searchsorted(words, hashes[found])
        return sparse.csr_matrix((np.ones(found.sum()), places), (len(rows), len(words))).sign()


def cue_strengths(wrong: Matrix, right: Matrix) -> Floats:
    """For each word, how surely it goes with the right words. Takes both sides' shared words."""
    weights = np.ones(right.shape[0]), np.ones(wrong.shape[0])
    return _log_odds_ratios(right, wrong, *weights, _CUE_ERRORS)


def contradictions(wrong: Matrix, right: Matrix) -> Mask | None:
    """Which rows with the wrong words have the best cue for the right ones. None if it is weak."""
    cues = cue_strengths(wrong, right)
    if cues.max(initial=0) < _CALLS_FOR:
        return None
    return np.asarray(wrong @ (cues == cues.max()) > 0)


def segment_weights(wrong: Matrix, right: Matrix) -> Floats:
    """For each row with the wrong words: its share of the cues, times that of the segment."""
    cues = cue_strengths(wrong, right)
    cued, right_cued = _shares(wrong, cues), _shares(right, cues)
    segment = _log_odds_ratios(wrong, right, cued**2, right_cued**2, _SEGMENT_ERRORS)
    return np.asarray((cued + _FLOOR) * (_shares(wrong, segment) + _FLOOR))


def _shares(shared: Matrix, strengths: Floats) -> Floats:
    """Each row's share of the squared strengths. Where no word counts, every row has them all."""
    if not strengths.any():
        return np.ones(shared.shape[0])
    return np.asarray(shared @ strengths**2 / (strengths**2).sum())


def _log_odds_ratios(
    first: Matrix, second: Matrix, first_weights: Floats, second_weights: Floats, errors: float
) -> Floats:
    """Of each word in the first rows against the second, less so many standard errors, or 0."""
    if not (first_weights.any() and second_weights.any()):
        return np.zeros(first.shape[1])
    a, c = first.T @ first_weights + 0.5, second.T @ second_weights + 0.5
    b, d = first_weights.sum() + 1 - a, second_weights.sum() + 1 - c
    error = np.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
    return np.asarray((np.log(a * d / (b * c)) - errors * error).clip(0))
