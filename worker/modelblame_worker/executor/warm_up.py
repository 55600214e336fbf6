"""Do in the parent, once, what each forked job would otherwise do for itself.

Nothing here may start OpenMP's threads: a child forked after that hangs.
"""

import gc
import importlib
import importlib.util

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.linear_model import LinearRegression
from sqlalchemy.orm import configure_mappers
from threadpoolctl import threadpool_limits

from modelblame.adapters import ADAPTERS, NETWORK_LIBRARIES
from modelblame.contract.signature import Signature
from modelblame.debugger import Debugger
from modelblame.influence.trees import kernels
from modelblame_service.domain import decided
from modelblame_service.jobs import lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import ModelRecord
from modelblame_worker.artifacts import indexes
from modelblame_worker.context import as_json

_LIBRARIES = (
    *(name for name in ADAPTERS if name not in NETWORK_LIBRARIES),
    "sklearn.compose",
    "sklearn.impute",
)


def up(backend: Backend) -> None:
    for name in _LIBRARIES:
        if importlib.util.find_spec(name):
            importlib.import_module(name)
    indexes.environment()
    kernels.compile_all()
    cpu_count(only_physical_cores=True)  # It runs a subprocess the first time, and LightGBM asks.
    with threadpool_limits(1):
        _rehearse_fix()
    configure_mappers()
    with backend.database.reading() as session:  # SQLAlchemy compiles a statement on first use.
        lifecycle.find(session, "")
    decided.standing(backend, ModelRecord(key=0), Signature([], None))
    # The collector would otherwise write to, and so copy, every page that a child inherits.
    gc.collect()
    gc.freeze()


def _rehearse_fix() -> None:
    """pandas, SciPy and scikit-learn import and cache much on first use."""
    rows = pd.DataFrame({"a": np.arange(40.0), "b": np.arange(40) % 3})
    labels = np.sin(rows["a"])
    debugger = Debugger(LinearRegression().fit(rows, labels), rows.assign(note="text"), labels)
    for method in debugger.methods:
        as_json(debugger.fix(rows[:2], [5.0, 6.0], method=method, rank_by="gain"))
