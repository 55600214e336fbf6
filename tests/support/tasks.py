"""The task of a test's table."""

from modelblame.model.tasks import TASKS


def task_with(classes):
    """Squared error if there are no classes."""
    return TASKS[{0: "regression", 2: "binary"}.get(classes, "multiclass")](classes)
