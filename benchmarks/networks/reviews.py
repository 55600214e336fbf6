"""What reviewing each method's top rows finds, and what it does for the bugs."""

import time

import numpy as np
from scipy.special import log_softmax
from scipy.stats import sem

from benchmarks.networks.peers import PEERS
from benchmarks.report import percent, table

REVIEWS, TOP = 200, 25
OURS = {"With `base_model`": True, "Without": False}


def report(scenario, seeds):
    wrong, (inputs, truth) = scenario.labels != scenario.gold, scenario.bugs
    print(f"{wrong.sum()} of {len(wrong)} labels are wrong")
    debuggers = {name: timed(scenario.debugger, base) for name, base in OURS.items()}

    def precision(debugger, inputs, truth):
        bugs = zip(inputs[:, None], truth[:, None], strict=True)
        return percent([wrong[ranked(debugger, *bug, TOP)].sum() / TOP for bug in bugs])

    table(
        (
            f"Wrong in a bug's top {TOP}",
            *(f"{kind}, {len(classes)} bugs" for kind, (_, classes) in scenario.errors.items()),
        ),
        (
            (name, *(precision(debugger, *errors) for errors in scenario.errors.values()))
            for name, (debugger, _) in debuggers.items()
        ),
    )

    def orders():
        for name, (debugger, registering) in debuggers.items():
            rows, fixing = timed(ranked, debugger, inputs, truth, REVIEWS)
            yield name, rows, f"{registering:.0f} s once, then {fixing:.2f} s"
        for name, peer in PEERS.items():
            rows, seconds = kept_order(scenario, peer)
            yield name, rows, f"{seconds:.0f} s"
        yield "No review", [], ""

    def lines():
        first = None
        for name, rows, seconds in orders():
            logits = np.array([scenario.after_review(rows, seed) for seed in range(seeds)])
            losses = -log_softmax(logits, axis=2)[:, np.arange(len(truth)), truth].mean(axis=0)
            first = losses if first is None else first
            yield (
                name,
                wrong[rows].sum(),
                f"{(logits.argmax(axis=2) == truth).mean():.0%}",
                f"{losses.mean():.2f}",
                ""
                if losses is first
                else f"{np.mean(losses - first):.2f} ± {sem(losses - first):.2f}",
                seconds,
            )

    header = f"Wrong in {REVIEWS}", "Bugs fixed", "Bugs' loss", "Above the first row's", "Time"
    table(("Order", *header), lines())


def ranked(debugger, inputs, truth, limit):
    result = debugger.fix(list(inputs), truth, limit=limit)
    return [int(row.training_id) for row in result.ranking[:limit]]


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
