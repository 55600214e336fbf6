"""The columns that Evidently's drift preset flags, for each file of traffic that it is given.

Evidently needs pandas 2, so `benchmarks.traffic` runs this file in an environment of its own.
"""

import json
import sys

import pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset


def flags(rows):
    """Of the last week, against the traffic before it. Its refusal of an empty column counts."""
    last = rows.pop("is_last")
    empty = set(rows.columns[rows[last].isna().all()])
    rows = rows.drop(columns=list(empty))
    run = Report([DataDriftPreset()], include_tests=True).run(rows[last], rows[~last])
    failed = (test for test in run.dict()["tests"] if test["status"] == "FAIL")
    flagged = {own["metric_config"]["params"].get("column") for own in failed} - {None}
    return sorted(flagged | empty)


if __name__ == "__main__":
    print(json.dumps([flags(pd.read_parquet(path)) for path in sys.argv[1:]]))
