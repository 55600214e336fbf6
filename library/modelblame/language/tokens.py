"""The index: what the model thought before each token of the table's completions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy.linalg import eigh

from modelblame.arrays import Array, Floats, Ints, blocks
from modelblame.contract.progress import Progress, silent
from modelblame.errors import InputError
from modelblame.language.cues import PromptWords, words_of
from modelblame.language.examples import Example
from modelblame.language.model import Encoded, LanguageModel, Reading
from modelblame.pieces import allocate, joined, spilled

#: The most directions of a state that are kept, at a byte each.
WIDTH = 160
#: The most words of its prompt that a row keeps for each of its labelled tokens, at 4 bytes each.
_WORDS_A_TOKEN = 10
#: The labelled tokens of a piece. The first piece also gives the whitening.
PIECE_TOKENS = 2**14
_MOST_TOKENS_READ = 2**18
#: The share of the mean variance that is added to every direction's before whitening.
_RIDGE = 0.01


@dataclass(frozen=True)
class Whitening:
    """Maps a state to its leading principal directions, each scaled to unit variance."""

    mean: Floats
    #: (hidden size, width).
    directions: Floats

    @classmethod
    def of(cls, states: Floats) -> "Whitening":
        mean, size = states.mean(axis=0), states.shape[1]
        centred = states - mean
        covariance = (centred.T @ centred).astype(np.float64) / len(states)
        variances, axes = eigh(covariance, subset_by_index=(max(size - WIDTH, 0), size - 1))
        scales = np.sqrt(variances.clip(0) + _RIDGE * variances.mean() + 1e-12)
        return cls(mean, (axes / scales).astype(np.float32))

    def __call__(self, states: Floats) -> Floats:
        return np.asarray((states - self.mean) @ self.directions)


@dataclass(frozen=True)
class TokenIndex:
    """One entry for each labelled token, filed under that token. An entry is at most 242 bytes."""

    whitening: Whitening
    #: The entries of token `t` are `firsts[i]:firsts[i + 1]`, where `tokens[i] == t`.
    tokens: Ints
    firsts: Ints
    #: (entries,): the entry's row, and the character of its completion where the token starts.
    owners: Ints
    starts: Ints
    #: (entries, width): the whitened state's direction, in 8 bits.
    states: Ints
    #: As in a `Reading`, with logarithms in 16 bits.
    log_probabilities: Floats
    rivals: Ints
    rival_log_probabilities: Floats
    prompts: PromptWords
    #: (rows,): the mean loss of a row's tokens.
    row_losses: Floats
    warnings: list[str]

    @property
    def rows(self) -> int:
        return len(self.row_losses)

    @property
    def nbytes(self) -> int:
        held = (*vars(self).values(), *vars(self.whitening).values(), *vars(self.prompts).values())
        return sum(each.nbytes for each in held if isinstance(each, np.ndarray))

    def entries_of(self, token: int) -> slice:
        first, end = (np.searchsorted(self.tokens, token, side) for side in ("left", "right"))
        return slice(int(self.firsts[first]), int(self.firsts[end]))

    def rows_with(self, tokens: Sequence[int]) -> Ints:
        """The rows whose completions have any of them, in order."""
        has = np.zeros(self.rows, bool)
        for token in tokens:
            has[self.owners[self.entries_of(token)]] = True
        return np.flatnonzero(has)

    def cosines(self, entries: slice, state: Floats) -> Floats:
        """Between these entries' whitened states and that of `state`."""
        query, stored = self.whitening(state), self.states[entries]
        query = query / max(float(np.linalg.norm(query)), 1e-12)
        cosines = np.empty(len(stored), np.float32)
        for block in blocks(len(stored), 2048):
            vectors = stored[block].astype(np.float32)
            lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
            cosines[block] = vectors @ query / lengths.clip(1)
        return cosines


def build_token_index(
    model: LanguageModel, examples: Sequence[Example], progress: Progress = silent
) -> TokenIndex:
    """One forward pass over the examples. Inside a `workspace`, memory holds one piece."""
    losses, is_cut = np.zeros(len(examples), np.float32), np.zeros(len(examples), bool)
    word_starts, word_counts = np.zeros(len(examples), np.int64), np.zeros(len(examples), np.int32)
    readings = _readings(model, examples, is_cut, progress)
    if (first := next(readings, None)) is None:
        raise InputError(
            "No completion begins within the tokens that the model reads.", "training_data"
        )
    whitening = Whitening.of(first[2].states)

    def entries(rows: list[int], encoded: list[Encoded], reading: Reading) -> tuple[Array, ...]:
        counts = np.array([len(each.places) for each in encoded])
        logs = reading.log_probabilities.clip(-1e4)
        losses[rows] = -np.add.reduceat(logs, np.cumsum(counts) - counts) / counts
        most = (_WORDS_A_TOKEN * counts).tolist()
        words = [words_of(examples[row].prompt)[:n] for row, n in zip(rows, most, strict=True)]
        lengths = np.array([len(each) for each in words])
        word_starts[rows] = word_counts.sum() + np.cumsum(lengths) - lengths
        word_counts[rows] = lengths
        return (
            np.concatenate(words),
            np.concatenate([each.targets for each in encoded]).astype(np.int32),
            np.repeat(rows, counts).astype(np.int32),
            np.concatenate([each.spans[:, 0] for each in encoded]).astype(np.int32),
            _in_8_bits(whitening(reading.states)),
            logs.astype(np.float16),
            reading.rivals.astype(np.int32),
            reading.rival_log_probabilities.clip(-1e4).astype(np.float16),
        )

    pieces = spilled(entries(*each) for each in chain([first], readings))
    warnings = [
        f"{is_cut.sum():,} of the {len(examples):,} rows are longer than the model's context. "
        "What lies past it cannot be blamed."
    ]
    hashes = joined((piece[0] for piece in pieces), int(word_counts.sum()))
    pieces = [piece[1:] for piece in pieces]
    arrays: list[Any] = [*_filed(pieces), PromptWords(hashes, word_starts, word_counts), losses]
    return TokenIndex(whitening, *arrays, warnings=warnings if is_cut.any() else [])  # type: ignore[misc]


def _readings(
    model: LanguageModel, examples: Sequence[Example], is_cut: Array, progress: Progress
) -> Iterator[tuple[list[int], list[Encoded], Reading]]:
    """Pieces of rows in a random order, so that the first is a fair sample. Fills `is_cut`."""
    rows: list[int] = []
    encoded: list[Encoded] = []
    labelled = read = 0
    is_checked = False
    progress(0, "Reading the completions")
    for done, row in enumerate(map(int, np.random.default_rng(0).permutation(len(examples))), 1):
        each = _encoded(model, examples, row)
        is_cut[row] = each.is_cut
        if len(each.places):
            rows.append(row)
            encoded.append(each)
            labelled, read = labelled + len(each.places), read + len(each.ids)
        is_full = labelled >= PIECE_TOKENS or read >= _MOST_TOKENS_READ
        if rows and (is_full or done == len(examples)):
            if not is_checked:
                model.check(encoded)
                is_checked = True
            yield rows, encoded, model.read(encoded)
            progress(done / len(examples), "Reading the completions")
            rows, encoded, labelled, read = [], [], 0, 0


def _encoded(model: LanguageModel, examples: Sequence[Example], row: int) -> Encoded:
    try:
        return model.encode([examples[row]])[0]
    except InputError as error:
        raise type(error)(f"Row {row:,}: {error}", error.field) from error


def _in_8_bits(vectors: Floats) -> Ints:
    largest = np.abs(vectors).max(axis=1, keepdims=True).clip(1e-12)
    return np.asarray(np.rint(vectors * (127 / largest)).astype(np.int8))


def _filed(pieces: list[tuple[Array, ...]]) -> list[Array]:
    """The distinct tokens, their first entries, and the pieces' other arrays sorted by token."""
    size = max(int(piece[0].max()) for piece in pieces) + 1
    counts = np.zeros(size, np.int64)
    for piece in pieces:
        counts += np.bincount(piece[0], minlength=size)
    free, total = np.cumsum(counts) - counts, int(counts.sum())
    tokens = np.flatnonzero(counts)
    firsts = np.append(free[tokens], total)
    wholes = [allocate((total, *array.shape[1:]), array.dtype) for array in pieces[0][1:]]
    while pieces:
        targets, *arrays = pieces.pop(0)
        order = np.argsort(targets, kind="stable")
        ranks = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
        for whole, array in zip(wholes, arrays, strict=True):
            whole[free[targets[order]] + ranks] = array[order]
        free += np.bincount(targets, minlength=size)
    return [tokens.astype(np.int32), firsts, *wholes]
