"""The classes and attributes that each part of an index pickles, with the part's format number.

python -m tests.compatibility.index_layout > tests/compatibility/index_layout.json
"""

import io
import json
import types

import cloudpickle

from modelblame.debugger import Debugger
from modelblame.index.parts import FORMATS
from tests.support.tickets import ticket_model, tickets
from tests.support.zoo import fitted

# One case for each class that an index can hold.
SAMPLED = (
    *("ols", "ridge-wide", "poisson", "gp", "kernel-ridge", "knn-binary", "mlp-binary"),
    *(
        "forest-weighted",
        "gb-binary",
        "gb-huber",
        "hist-poisson",
        "hist-stopped",
        "lightgbm-native-binary",
    ),
    *("xgboost-native-binary", "catboost-depthwise", "svm-binary", "calibrated-binary"),
)


def pickled_names(value):
    names = set()

    class Watcher(cloudpickle.Pickler):
        def persistent_id(self, item):
            named = item if isinstance(item, type | types.FunctionType) else type(item)
            if named.__module__.startswith("modelblame."):
                path = f"{named.__module__}.{named.__qualname__}"
                names.update([path], (f"{path}.{n}" for n in (() if named is item else vars(item))))

    Watcher(io.BytesIO()).dump(value)
    return names


def layout():
    found = {name: set() for name in FORMATS}
    X, y = tickets().drop(columns="label"), tickets().label
    unused = (fitted.__wrapped__(name).debugger for name in SAMPLED)
    for debugger in (*unused, Debugger(ticket_model(), X, y)):
        parts = debugger._index.parts() | {"baseline": debugger._retrainer.baseline}
        for name, part in parts.items():
            found[name] |= pickled_names(part)
    return {name: {"format": FORMATS[name], "names": sorted(found[name])} for name in FORMATS}


if __name__ == "__main__":
    print(json.dumps(layout(), indent=0))
