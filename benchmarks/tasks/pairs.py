"""A cross-encoder that tells whether two texts belong together. It needs the extra `torch`.

Half of the training pairs have another row's second text, and half are of the segment. Its top two
blocks are fine-tuned once. Its last layer is then fitted, and that is what is trained again.
"""

import sys
from copy import deepcopy
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from benchmarks.tasks.scene import Scene
from modelblame import Debugger
from tests.support.datasets import read

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
ROWS, UNSEEN, BUGS, SPOILT = 600, 60, 20, 0.7
PAIR, CUT = ["first", "second"], {"truncation": True, "max_length": 40}


def scenes():
    if not find_spec("transformers"):
        print("Sentence pairs are left out, since they need the extra torch.", file=sys.stderr)
        return
    news = read("noisy_agnews")
    parts = news.text.str.partition(" . ")
    stories = {"first": parts[0], "second": parts[2], "segment": news.gold_label == "Sports"}
    yield scene("noisy_agnews, headline and story", pd.DataFrame(stories)[parts[2] != ""])
    texts = read("e2e_restaurants")
    facts = texts.prompt.str.findall(r"\[(.*?)\]").str.join(", ")
    shops = texts.prompt.str.contains("coffee shop")
    described = {"first": facts, "second": texts.completion, "segment": shops}
    yield scene("e2e_restaurants, facts and text", pd.DataFrame(described))


def tokens(pipeline, rows):
    texts = (rows[column].tolist() for column in PAIR)
    return pipeline.tokenizer(*texts, padding=True, return_tensors="pt", **CUT)


def fine_tune(pipeline, rows, labels):
    """Three epochs of AdamW. It leaves every weight frozen."""
    import torch

    torch.manual_seed(0)
    model = pipeline.model.requires_grad_(requires_grad=False)
    top = torch.nn.ModuleList([*model.bert.encoder.layer[-2:], model.bert.pooler, model.classifier])
    optimiser = torch.optim.AdamW(top.requires_grad_().parameters(), 3e-4)
    for _ in range(3):
        for batch in torch.randperm(len(rows)).split(16):
            optimiser.zero_grad()
            margins = model(**tokens(pipeline, rows.iloc[batch.numpy()])).logits[:, 0]
            targets = torch.tensor(labels)[batch].float()
            torch.nn.functional.binary_cross_entropy_with_logits(margins, targets).backward()
            optimiser.step()
    top.requires_grad_(requires_grad=False)


def scene(name, table):
    """Most of the segment's true pairs are labelled false. The bugs are errors on unseen ones."""
    import torch
    import transformers

    random, table = np.random.default_rng(0), table.sample(frac=1, random_state=0)
    train = table.groupby("segment").head(ROWS // 2)
    unseen = table.drop(train.index).query("segment")[:UNSEEN]
    train = train.reset_index(drop=True)
    truth = random.random(ROWS) < 0.5
    train["second"] = np.where(truth, train.second, table.second[-ROWS:])
    planted = train.segment.to_numpy() & truth & (random.random(ROWS) < SPOILT)
    labels = (truth & ~planted).astype(int)

    pipeline = transformers.pipeline("text-classification", MODEL, device="cpu", **CUT)
    base = deepcopy(pipeline.model)
    fine_tune(pipeline, train, labels)
    seen, others = (
        pipeline.model.bert(**tokens(pipeline, rows)).pooler_output.numpy()
        for rows in (train, unseen)
    )
    head = LogisticRegression(max_iter=2000).fit(seen, labels)
    pipeline.model.classifier.weight.copy_(torch.tensor(head.coef_))
    pipeline.model.classifier.bias.copy_(torch.tensor(head.intercept_))
    wrong = np.flatnonzero(head.predict(others) == 0)[:BUGS]
    wanted = np.ones(len(wrong), int)
    debugger = Debugger(pipeline, train[PAIR], labels, feature_columns=PAIR, base_model=base)
    ranking = debugger.fix(unseen[PAIR].iloc[wrong], wanted).ranking

    def loss_after(rows):
        head.fit(seen, np.where(train.index.isin(rows), truth, labels))
        return log_loss(wanted, head.predict_proba(others[wrong]), labels=[0, 1])

    ranked = np.array([int(row.training_id) for row in ranking])
    return Scene("Sentence pairs", name, "MiniLM cross-encoder", planted, ranked, loss_after)
