"""Five rounds of 10 reviews against one of 50, for pools of five bugs.

python -m benchmarks.rounds [POOLS]
"""

import sys
import warnings

import numpy as np

from benchmarks.report import percent, table
from benchmarks.reviewing import TextSet
from modelblame import Debugger
from tests.support.changes import positions

POOL = 5


def review(data, debugger, pool, rounds):
    """The share of the pool that retraining then fixes. No refit comes between the rounds."""
    texts, reviews = [data.texts[bug] for bug in pool], {}
    for _ in range(rounds):
        result = debugger.fix(texts, data.truth[pool], budget=50 // rounds, reviews=reviews)
        reviews |= {row: data.gold[row] for row in positions(result)}
    return np.mean([data.after_review(bug, list(reviews)) == data.truth[bug] for bug in pool])


def compare(name, count):
    data, random = TextSet(name, POOL * count), np.random.default_rng(0)
    debugger = Debugger(data.model, data.train.text, data.train.label)
    pools = [random.choice(len(data.texts), POOL, replace=False) for _ in range(count)]
    once, again = (np.array([review(data, debugger, p, n) for p in pools]) for n in (1, 5))
    return name, count, percent(once), percent(again), percent(again - once)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    count = int(sys.argv[1]) if sys.argv[1:] else 60
    table(
        ["Data", "Pools", "Fixed by 1 x 50", "Fixed by 5 x 10", "Difference"],
        (compare(name, count) for name in ("hausa_news_distant", "noisy_agnews")),
    )
