"""`git blame` for wrong predictions.

The names in `__all__` are the public interface. Every submodule is internal.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.results import ComparisonResult, FixResult, RefitOutcome
from modelblame.errors import InputError, ModelblameError, ModelError, ServiceError

if TYPE_CHECKING:
    from modelblame.client import Client
    from modelblame.client.tracking import log_to_mlflow
    from modelblame.debugger import Debugger

__version__ = version("modelblame")
__all__ = [
    "Client",
    "ComparisonResult",
    "Debugger",
    "DiagnosisResult",
    "EvaluationResult",
    "FixResult",
    "InputError",
    "ModelError",
    "ModelblameError",
    "RefitOutcome",
    "ServiceError",
    "log_to_mlflow",
]

# Imported on first use, so that the API and the command line start without scikit-learn.
_LAZY = {
    "Client": "modelblame.client",
    "Debugger": "modelblame.debugger",
    "log_to_mlflow": "modelblame.client.tracking",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
