"""All that is known of each outside library. `protocols` says what an adapter can do.

No adapter imports its library before it is given one of that library's models or files.
"""

from modelblame.adapters.catboost import CatBoost
from modelblame.adapters.lightgbm import LightGBM
from modelblame.adapters.protocols import Embeds, Loads
from modelblame.adapters.pytorch import PyTorch, Skorch
from modelblame.adapters.scikit_learn import ScikitLearn
from modelblame.adapters.transformers import Transformers
from modelblame.adapters.xgboost import XGBoost
from modelblame.arrays import Estimator
from modelblame.model.native import NativeBooster

#: By the name that the library is imported under, which is also its extra and its MLflow flavour.
ADAPTERS: dict[str, object] = {
    "sklearn": ScikitLearn(),
    "lightgbm": LightGBM(),
    "xgboost": XGBoost(),
    "catboost": CatBoost(),
    "torch": PyTorch(),
    "skorch": Skorch(),
    "transformers": Transformers(),
}
#: These share the extra `torch`, and take seconds to import.
NETWORK_LIBRARIES = [name for name, each in ADAPTERS.items() if isinstance(each, Embeds)]
#: These take so much time or memory to import that only a process that needs them does.
HEAVY_LIBRARIES = ["catboost", *NETWORK_LIBRARIES]
NATIVE_FORMATS = {name: each for name, each in ADAPTERS.items() if isinstance(each, Loads)}
DEFAULT_LIBRARY = "sklearn"


def library_of(estimator: Estimator) -> str:
    """The known library of the estimator's class, or else of its nearest ancestor."""
    model = estimator.booster if isinstance(estimator, NativeBooster) else estimator
    names = (ancestor.__module__.partition(".")[0] for ancestor in type(model).__mro__)
    return next((name for name in names if name in ADAPTERS), DEFAULT_LIBRARY)


def adapter_of(estimator: Estimator) -> object:
    return ADAPTERS[library_of(estimator)]
