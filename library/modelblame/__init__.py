"""`git blame` for wrong predictions.

The names in `__all__` are the public interface. Every submodule is internal.
"""

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from modelblame.client import Client
from modelblame.client.logger import TrafficLogger
from modelblame.client.tracking import log_to_mlflow
from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.results import ComparisonResult, FixResult, RefitOutcome
from modelblame.errors import InputError, ModelblameError, ModelError, ServiceError
from modelblame.reporting import views as _views  # noqa: F401 - registers how results are shown

if TYPE_CHECKING:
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
    "TrafficLogger",
    "log_to_mlflow",
]


def __getattr__(name: str) -> Any:
    """Import `Debugger` on first use, so that the service starts without scikit-learn."""
    if name != "Debugger":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from modelblame.debugger import Debugger

    return Debugger
