"""What models predict. Each task is one module here, and one row of `TASKS`."""

from modelblame.arrays import Estimator
from modelblame.model.tasks.classification import Binary, Classification
from modelblame.model.tasks.ranking import Ranking
from modelblame.model.tasks.squared_error import SquaredError
from modelblame.model.tasks.task import Predictions, Task

__all__ = ["TASKS", "Predictions", "Task", "task_of"]

#: By name. The first that recognises a model is its task, so the special ones come first.
TASKS: dict[str, type[Task]] = {
    kind.name: kind for kind in (Ranking, Binary, Classification, SquaredError)
}


def task_of(fitted: Estimator) -> Task:
    return next(task for kind in TASKS.values() if (task := kind.of(fitted)) is not None)
