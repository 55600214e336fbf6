"""The paper's section 4.1 on 500,000 flights, for as much processor time as it is given.

python -m benchmarks.ease_of_change [MINUTES] [FIGURE]
"""

import sys
import time
from itertools import islice
from pathlib import Path

from lightgbm import LGBMClassifier

from benchmarks.report import table
from modelblame import Debugger
from modelblame.contract.options import ComparisonOptions
from modelblame.reporting import plots
from modelblame.retraining.comparison import Experiment, curves_of
from tests.support.datasets import FLIGHT_FEATURES, flights


def flights_debugger(trees):
    train, test = flights()
    X, holdout = train[FLIGHT_FEATURES], (test[FLIGHT_FEATURES], test.label)
    model = LGBMClassifier(n_estimators=trees, random_state=0, verbose=-1).fit(X, train.label)
    return model, Debugger(model, X, train.label, holdout=holdout), holdout


def observe(trees, seconds):
    """Whole trials, of one bug of each kind, until the time is up."""
    deadline, observations = time.process_time() + seconds, []
    _, debugger, _ = flights_debugger(trees)
    experiment = Experiment(
        debugger._index,
        debugger._retrainer,
        debugger._model().holdout,
        ComparisonOptions(trials=1000),
    )
    stream, per_trial = iter(experiment), 2 * len(experiment.methods) * len(experiment.budgets)
    while time.process_time() < deadline and (trial := list(islice(stream, per_trial))):
        observations += trial
        print(f"{trees} trees: {len(observations) // per_trial} trials", file=sys.stderr)
    return curves_of(observations)


def show(trees, curves):
    budgets = sorted({point.budget for point in curves})
    lines = {}
    for point in curves:
        cell = f"{point.mean_loss_drop:.3f} ± {point.standard_error or 0:.3f}"
        lines.setdefault((point.bug_kind, point.method), []).append(cell)
    print(f"\n{trees} trees, {curves[0].trials} bugs of each kind")
    table(["Bugs", "Method", *map(str, budgets)], ([*key, *cells] for key, cells in lines.items()))
    loss = max(abs(point.holdout_loss_change) for point in curves)
    wrong = max(point.holdout_newly_wrong_share for point in curves)
    print(f"\nRest of the holdout, at worst: loss moves {loss:.5f}; {wrong:.2%} become wrong")


if __name__ == "__main__":
    minutes, panels = float(sys.argv[1]) if sys.argv[1:] else 60, []
    for count, share in ((20, 0.25), (100, 0.75)):
        found = observe(count, 60 * minutes * share)
        show(count, found)
        panels += plots.ease_of_change(found, f", {count} trees")
    if sys.argv[2:]:
        Path(sys.argv[2]).write_bytes(plots.render(panels, "png"))
