"""Rank the rows of fine-tuned networks, review the top ones, and train the whole network again.

python -m benchmarks.networks [top] [reviews] [speed] [--data news fashion] [--draw 1] [--seeds 1]

Trained networks and the other methods' orders are kept in MODELBLAME_BENCHMARK_CACHE.
"""

import argparse

import transformers

from benchmarks.networks import reviews, scenarios, speed

PARTS = ["top", "reviews", "speed"]
DATA = {"news": scenarios.news, "fashion": scenarios.fashion}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), default=PARTS)
    parser.add_argument("--data", nargs="+", choices=DATA, default=list(DATA))
    parser.add_argument("--draw", type=int, choices=(0, 1), default=1)
    parser.add_argument("--seeds", type=int, default=1, help="trainings after each review")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if "top" in given.parts:
        for name in given.data:
            print(f"\n{name}")
            reviews.top_rows(scenario := DATA[name](given.draw))
            print(f"\n{name}, memorised")
            reviews.top_rows(scenarios.memorised(scenario))
    if "reviews" in given.parts:
        for name in given.data:
            print(f"\n{name}")
            reviews.report(DATA[name](given.draw), given.seeds)
    if "speed" in given.parts:
        speed.registration({name: DATA[name](given.draw) for name in given.data})
        speed.large_fix()


if __name__ == "__main__":
    main()
