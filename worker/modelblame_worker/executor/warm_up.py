"""Do once, before any worker forks, what each job's process would otherwise do for itself.

Nothing here may start OpenMP's threads: a child forked after that hangs.
"""

import importlib
import importlib.util
from functools import cache

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.linear_model import LinearRegression
from sqlalchemy.orm import configure_mappers
from threadpoolctl import threadpool_limits

from modelblame.adapters import ADAPTERS, HEAVY_LIBRARIES
from modelblame.debugger import Debugger
from modelblame.influence.trees import kernels
from modelblame_service.runtime.processes import aside
from modelblame_worker.artifacts import indexes, saved_versions
from modelblame_worker.context import as_json

_LIBRARIES = (
    *(name for name in ADAPTERS if name not in HEAVY_LIBRARIES),
    "sklearn.compose",
    "sklearn.impute",
)


@cache
def up() -> None:
    with aside(kernels.compile_all):  # The compiler keeps 140 MB. Loading its output takes little.
        for name in _LIBRARIES:
            if importlib.util.find_spec(name):
                importlib.import_module(name)
        indexes.environment()
        saved_versions.installed("sklearn")  # The first call reads every package's list of files.
    kernels.compile_all()
    cpu_count(only_physical_cores=True)  # It runs a subprocess the first time, and LightGBM asks.
    with threadpool_limits(1):
        _rehearse_fix()
    configure_mappers()


def _rehearse_fix() -> None:
    """pandas, SciPy and scikit-learn import and cache much on first use."""
    rows = pd.DataFrame({"a": np.arange(40.0), "b": np.arange(40) % 3})
    labels = np.sin(rows["a"])
    debugger = Debugger(LinearRegression().fit(rows, labels), rows.assign(note="text"), labels)
    for method in debugger.methods:
        as_json(debugger.fix(rows[:2], [5.0, 6.0], method=method, rank_by="gain"))
