"""The cost of registration, and of a question on large tables. Times are the processor's."""

import time
from dataclasses import replace

import numpy as np
import torch

from benchmarks.language.training import collate
from benchmarks.report import table
from modelblame.language.blame import blame
from modelblame.language.cues import PromptWords
from modelblame.language.examples import Example

ROWS = (12_500, 50_000, 100_000)


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def forward_pass(model, examples):
    """The seconds of the module's plain call on every row, from a fifth of them."""
    rows = sorted(((list(each.ids), 1) for each in model.encode(examples)), key=lambda r: len(r[0]))
    batches = [collate(rows[at : at + 16])[0] for at in range(0, len(rows), 16)]
    started = time.process_time()
    with torch.no_grad():
        for ids in batches[2::5]:
            model.module(input_ids=ids, use_cache=False)
    share = sum(ids.numel() for ids in batches[2::5]) / sum(ids.numel() for ids in batches)
    return (time.process_time() - started) / share


def questions(index, model, examples, bugs):
    """On the table repeated, whose index is the same entries repeated."""
    encoded = [model.encode([Example(bug.prompt, bug.output)]) for bug in bugs]
    own = np.median([timed(model.read, each)[1] for each in encoded])
    lines = []
    for rows in ROWS:
        times = -(-rows // index.rows)
        asked = _repeated(index, times), model, examples * times
        lines.append([f"{len(asked[2]):,}", f"{own:.3f}"])
        for form in "with_label", "with_span":
            seconds = [timed(blame, *asked, [getattr(bug, form)])[1] - own for bug in bugs]
            lines[-1].append(f"{np.median(seconds):.3f} (at most {max(seconds):.3f})")
    table(["Rows", "Model's pass, s", "More, given the label", "More, given the span"], lines)


def _repeated(index, times):
    fields = "starts", "states", "log_probabilities", "rivals", "rival_log_probabilities"
    copies = index.owners[:, None] + index.rows * np.arange(times, dtype=np.int32)
    words = index.prompts
    return replace(
        index,
        firsts=index.firsts * times,
        owners=copies.ravel(),
        prompts=PromptWords(
            words.hashes, *(np.tile(a, times) for a in (words.starts, words.counts))
        ),
        row_losses=np.tile(index.row_losses, times),
        **{name: np.repeat(getattr(index, name), times, axis=0) for name in fields},
    )
