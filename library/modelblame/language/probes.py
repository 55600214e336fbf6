"""The token at which a model went wrong, and what it thought there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Floats, Ints, spaced
from modelblame.errors import InputError
from modelblame.language.cues import cue_strengths, words_of
from modelblame.language.examples import Example
from modelblame.language.mistakes import Mistake, Slip
from modelblame.language.model import Encoded, LanguageModel, Reading
from modelblame.language.tokens import TokenIndex

#: A model that gives the words less than this for each token would not have written them.
_PLAUSIBLE = 0.01
#: A rival excludes the wrong token if rows have both less than this often, relative to chance.
_TOGETHER = 0.75
_SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class Probe:
    slip: Slip
    output: str
    #: The sorted hashes of the prompt's words.
    words: Ints
    #: The wrong token, and the character of the output where it starts.
    token: int
    start: int
    state: Floats
    #: The token that should have come. Without the right words, the likeliest rival.
    right_token: int
    #: The places, among the output's tokens, of the wrong token and the slip's later ones.
    places: Ints
    log_probabilities: Floats


def probes_of(mistake: Mistake, model: LanguageModel, index: TokenIndex) -> list[Probe]:
    """One for each run of wrong words. The model reads the output once."""
    output, slips = mistake.output or "", mistake.slips()
    encoded = model.encode([Example(mistake.prompt, output)])[0]
    places = [_tokens_of(slip, encoded) for slip in slips]
    reading = model.read([encoded])
    probes = []
    words = np.unique(words_of(mistake.prompt))
    for slip, own in zip(slips, places, strict=True):
        if (parting := _parting(slip, mistake, encoded, model)) is not None:
            at, right = parting
        else:
            at = _deciding(own, encoded, reading, index)
            right = _meant(at, words, encoded, reading, model, index)
        token, start = int(encoded.targets[at]), int(encoded.spans[at, 0])
        rest = np.union1d(own[own >= at], [at])
        state, logs = reading.states[at], reading.log_probabilities[rest]
        probes.append(Probe(slip, output, words, token, start, state, right, rest, logs))
    return probes


def is_from_base(mistake: Mistake, probes: Sequence[Probe], model: LanguageModel) -> bool:
    """Whether the model already chose all the wrong words before it was fine-tuned."""
    base = model.read_with_base(model.encode([Example(mistake.prompt, mistake.output or "")]))
    return base is not None and all(_chooses(base, probe) for probe in probes)


def _tokens_of(slip: Slip, encoded: Encoded) -> Ints:
    (start, end), (starts, ends) = slip.span, encoded.spans.T
    own = np.flatnonzero((ends > start) & (starts < end) if slip.text else starts >= end)
    if not len(own):
        raise InputError("The wrong words lie past the tokens that the model reads.", "output")
    return own


def _parting(
    slip: Slip, mistake: Mistake, encoded: Encoded, model: LanguageModel
) -> tuple[int, int] | None:
    """The first token that mending the slip changes, and the token that it becomes."""
    if slip.new_text is None:
        return None
    output, (start, end) = mistake.output or "", slip.span
    before = output[:start] if slip.new_text else output[:start].rstrip(" ")
    right = model.encode([Example(mistake.prompt, before + slip.new_text + output[end:])])[0]
    pairs = enumerate(zip(encoded.targets.tolist(), right.targets.tolist(), strict=False))
    return next(((at, new) for at, (old, new) in pairs if old != new), None)


def _deciding(own: Ints, encoded: Encoded, reading: Reading, index: TokenIndex) -> int:
    """The span's token that was most open to choice and is rarest in the table.

    In "in the city centre" that is " city": " in" is common, and " centre" follows from " city".
    """
    entries = map(index.entries_of, encoded.targets[own].tolist())
    counts = np.array([each.stop - each.start for each in entries])
    openness = np.exp(reading.rival_log_probabilities[own]).sum(axis=1)
    return int(own[np.argmax(openness / (counts + 1))])


def _meant(
    at: int,
    words: Ints,
    encoded: Encoded,
    reading: Reading,
    model: LanguageModel,
    index: TokenIndex,
) -> int:
    """The rival that most likely should have come.

    A word that merely postpones the wrong one, as "cheap" before "pub", is often the model's second
    choice. So a rival gains by the prompt's best cue for it, if few rows say both.
    """
    spellings = model.spellings(int(encoded.targets[at]))
    wrong = index.rows_with(spellings)
    shared = index.prompts.shared(wrong[spaced(len(wrong), _SAMPLED_ROWS)], words)
    merits = reading.rival_log_probabilities[at] / 2
    for place, rival in enumerate(reading.rivals[at].tolist()):
        rows = index.rows_with(model.spellings(rival))
        by_chance = len(rows) * len(wrong) / index.rows
        if rival in spellings:
            merits[place] = -np.inf
        elif np.isin(rows, wrong).sum() + 1 < _TOGETHER * (by_chance + 1):
            right = index.prompts.shared(rows[spaced(len(rows), _SAMPLED_ROWS)], words)
            merits[place] += cue_strengths(shared, right).max(initial=0)
    return int(reading.rivals[at, np.argmax(merits)])


def _chooses(base: Reading, probe: Probe) -> bool:
    """Whether the base's greedy choice is each of the wrong tokens, or it finds them as likely."""
    before, after = base.log_probabilities[probe.places], probe.log_probabilities
    is_greedy = (before >= base.rival_log_probabilities[probe.places, 0]).all()
    return bool(is_greedy or before.mean() >= max(after.mean(), np.log(_PLAUSIBLE)))
