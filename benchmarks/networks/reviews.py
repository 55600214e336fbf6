"""What reviewing each method's top rows finds, and what it does for the bugs."""

import time

import numpy as np
from scipy.special import log_softmax

from benchmarks.networks.peers import PEERS
from benchmarks.report import percent, table

REVIEWS, TOP = 200, 25
HEADER = (
    "Order",
    f"A bug's top {TOP}: wrong",
    f"Top {REVIEWS}: wrong",
    "Bugs' loss",
    "Fixed",
    "Time",
)


def report(scenario, seeds):
    wrong, (inputs, truth) = scenario.labels != scenario.gold, scenario.bugs
    print(f"{wrong.sum()} of {len(wrong)} labels are wrong; {len(truth)} bugs")

    def outcome(rows):
        logits = np.array([scenario.after_review(rows, seed) for seed in range(seeds)])
        losses = -log_softmax(logits, axis=2)[:, np.arange(len(truth)), truth]
        return f"{losses.mean():.2f}", f"{(logits.argmax(axis=2) == truth).mean():.0%}"

    def lines():
        yield "No review", "", "", *outcome([]), ""
        for name, base in ("With `base_model`", True), ("Without", False):
            debugger, registering = timed(scenario.debugger, base)
            rows, fixing = timed(ranked, debugger, inputs, truth, REVIEWS)
            each = [
                wrong[ranked(debugger, inputs[[bug]], truth[[bug]], TOP)].sum() / TOP
                for bug in range(len(truth))
            ]
            seconds = f"{registering:.0f} s once, then {fixing:.2f} s"
            yield name, percent(each), f"{wrong[rows].mean():.0%}", *outcome(rows), seconds
        for name, peer in PEERS.items():
            rows, seconds = kept_order(scenario, peer)
            yield name, "", f"{wrong[rows].mean():.0%}", *outcome(rows), f"{seconds:.0f} s"

    table(HEADER, lines())


def ranked(debugger, inputs, truth, limit):
    result = debugger.fix(list(inputs), truth, limit=limit)
    return [row.training_id for row in result.ranking[:limit]]


def kept_order(scenario, peer):
    """The rows that another method would review, and the time that it took when it was run."""
    if not (path := scenario.folder.with_suffix(f".{peer.__name__}.npz")).exists():
        order, seconds = timed(peer, scenario)
        np.savez(path, order=order, seconds=seconds)
    with np.load(path) as kept:
        return kept["order"][:REVIEWS], float(kept["seconds"])


def timed(function, *arguments):
    """Its result, and its processor time."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start
