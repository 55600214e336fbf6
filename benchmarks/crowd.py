"""Diagnose real crowd workers' ratings, with nothing planted.

python -m benchmarks.crowd
"""

from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from benchmarks.report import table
from modelblame.debugger import Debugger
from tests.support.datasets import load

HOLDOUT = 1000


def main():
    train, test = load("movie_ratings_mturk")
    holdout, test = test[:HOLDOUT], test[HOLDOUT:]
    model = make_pipeline(make_column_transformer((TfidfVectorizer(), "text")), Ridge())
    model.fit(train[["text"]], train.label)
    debugger = Debugger(
        model,
        train[["text", "meta_worker"]],
        train.label,
        holdout=(holdout[["text"]], holdout.gold_label),
    )
    causes, errors = debugger.diagnose().causes, train.label - train.gold_label

    def score(fitted):
        return f"{fitted.score(test[['text']], test.gold_label):.3f}"

    def line(cause):
        others = debugger.corrected(repairs=[{"where": cause.where, "remove": True}]).index
        own, after = errors.drop(others), score(debugger.refit(repairs=[cause.repair]))
        truth = f"{own.mean():+.2f}", f"{own.abs().mean():.2f}"
        return cause.repair.model_dump(), cause.rows, cause.proven, *truth, after

    print(f"R² is {score(model)}; a rating is off by {errors.abs().mean():.2f} on average.")
    table(["Repair", "Rows", "Proven", "Bias", "Off by", "R² after"], map(line, causes))


if __name__ == "__main__":
    main()
