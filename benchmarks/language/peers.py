"""Other ways to find the rows. Each gives (bugs, rows) scores, and the seconds of a question."""

import tempfile
import time

import bm25s
import numpy as np
import torch
from kronfluence import Analyzer, FactorArguments, ScoreArguments, Task, prepare_model
from kronfluence.utils.dataset import DataLoaderKwargs
from transformers import AutoTokenizer

from benchmarks.language.training import IGNORED, collate, summed_loss, tokenise
from modelblame.language.examples import Example

#: The rows from which kronfluence estimates its covariances, and corrects their eigenvalues.
COVARIANCE_ROWS, EIGENVALUE_ROWS = 200, 100


def bm25(examples, bugs, only_wrong_words):
    """The bug's prompt and output against each row's, among all rows or those with its words."""

    def words(texts):
        return bm25s.tokenize(texts, stopwords=None, return_ids=False, show_progress=False)

    def text(prompt, completion):
        return f"{prompt if isinstance(prompt, str) else prompt[-1]['content']} {completion}"

    retriever = bm25s.BM25()
    retriever.index(words([text(e.prompt, e.completion) for e in examples]), show_progress=False)
    started, scores = time.process_time(), []
    for bug in bugs:
        scores.append(retriever.get_scores(words([text(bug.prompt, bug.output)])[0]))
        if only_wrong_words:
            wrong = bug.output[slice(*bug.span)].lower()
            scores[-1] = scores[-1] * [wrong in each.completion.lower() for each in examples]
    return np.array(scores), (time.process_time() - started) / len(bugs)


def kronfluence(module, folder, examples, bugs):
    """EK-FAC influence on the trained linear layers, for the wrong token's logit less the right's.

    One pass over the table serves all the bugs. Its seconds are those of a question.
    """
    tokenizer = AutoTokenizer.from_pretrained(folder)
    rows = [(*tokenise(tokenizer, example), 0) for example in examples]
    queries = [_up_to_parting(tokenizer, bug) for bug in bugs]
    order = np.argsort([len(row[0]) for row in rows])  # Little padding.
    task = _Completions(module)
    with tempfile.TemporaryDirectory() as scratch:
        analyzer = Analyzer(
            "bugs", prepare_model(module, task), task, True, disable_tqdm=True, output_dir=scratch
        )
        analyzer.set_dataloader_kwargs(DataLoaderKwargs(collate_fn=_batch))
        factors = FactorArguments(
            use_empirical_fisher=True,
            covariance_max_examples=COVARIANCE_ROWS,
            lambda_max_examples=EIGENVALUE_ROWS,
        )
        analyzer.fit_all_factors("ekfac", rows, 16, factor_args=factors)
        started = time.process_time()
        analyzer.compute_pairwise_scores(
            "bugs",
            "ekfac",
            queries,
            [rows[row] for row in order],
            len(queries),
            16,
            score_args=ScoreArguments(damping_factor=None),
        )
        scores = analyzer.load_pairwise_scores("bugs")["all_modules"].float().numpy()
    return scores[:, np.argsort(order)], time.process_time() - started


def _up_to_parting(tokenizer, bug):
    """The tokens up to the first wrong one, its place, and the right token."""
    wrong, right = (
        tokenise(tokenizer, Example(bug.prompt, text))[0] for text in (bug.output, bug.label)
    )
    at = next(at for at, pair in enumerate(zip(wrong, right, strict=False)) if pair[0] != pair[1])
    return wrong[: at + 1], at, right[at]


def _batch(rows):
    ids, labels = collate([row[:2] for row in rows])
    mask = torch.arange(ids.shape[1]) < torch.tensor([[len(row[0])] for row in rows])
    return ids, labels, mask.long(), torch.tensor([row[2] for row in rows])


class _Completions(Task):
    def __init__(self, module):
        linear = [n for n, each in module.named_modules() if isinstance(each, torch.nn.Linear)]
        self._tracked = [n for n in linear if "lora_" in n] or [n for n in linear if "layers" in n]

    def compute_train_loss(self, batch, model, sample=False):
        return summed_loss(model, *batch[:2])

    def compute_measurement(self, batch, model):
        """The wrong token's loss less the right one's. A row that taught it lowers this."""
        ids, labels, _, right = batch
        rights = torch.where(labels == IGNORED, labels, right[:, None])
        return summed_loss(model, ids, labels) - summed_loss(model, ids, rights)

    def get_influence_tracked_modules(self):
        return self._tracked

    def get_attention_mask(self, batch):
        return batch[2]
