"""What reviewing each method's top rows finds, and what it does for the bugs."""

import time

import numpy as np
from scipy.special import log_softmax
from scipy.stats import sem

from benchmarks.networks.peers import PEERS, nearest_rows
from benchmarks.report import percent, table

REVIEWS, TOP = 200, 25
OURS = {"With `base_model`": True, "Without": False}


def top_rows(scenario):
    """For each bug alone, the share of its top rows whose labels are wrong."""
    wrong, errors = scenario.labels != scenario.gold, scenario.errors
    embeddings, logits = scenario.trainer.run(scenario.folder, scenario.inputs)
    learned = np.mean((logits.argmax(axis=1) == scenario.labels)[wrong])
    print(f"{wrong.sum()} of {len(wrong)} labels are wrong, and the network repeats {learned:.0%}")

    def ours(base):
        debugger = scenario.debugger(base)
        for inputs, truth in errors.values():
            bugs = zip(inputs[:, None], truth[:, None], strict=True)
            yield percent([wrong[ranked(debugger, *bug, TOP)].sum() / TOP for bug in bugs])

    def lines():
        for name, base in OURS.items():
            yield name, *ours(base)
        orders = (nearest_rows(scenario, embeddings, *bugs) for bugs in errors.values())
        yield "Nearest neighbours", *(percent(wrong[own[:, :TOP]].mean(axis=1)) for own in orders)

    kinds = (f"{kind}, {len(classes)} bugs" for kind, (_, classes) in errors.items())
    table((f"Wrong in a bug's top {TOP}", *kinds), lines())


def report(scenario, seeds):
    """For all bugs together, their loss after a review and a new training."""
    wrong, (inputs, truth) = scenario.labels != scenario.gold, scenario.bugs
    debuggers = {name: timed(scenario.debugger, base) for name, base in OURS.items()}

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
