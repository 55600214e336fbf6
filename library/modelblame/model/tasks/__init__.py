"""What models predict. Each task is one module here, and one row of `TASKS`."""

from modelblame.model.tasks.classification import Classification
from modelblame.model.tasks.squared_error import SquaredError
from modelblame.model.tasks.task import Predictions, Task

__all__ = ["TASKS", "Predictions", "Task", "task_of"]

TASKS: tuple[type[Task], ...] = (Classification, SquaredError)


def task_of(n_classes: int) -> Task:
    return Classification(n_classes) if n_classes else SquaredError()
