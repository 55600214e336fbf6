"""The complaint that each of some rows should be predicted as its label."""

from modelblame.arrays import Array, Floats, Mask
from modelblame.complaints.complaint import Complaint
from modelblame.data.tables.dataset import Dataset
from modelblame.model.links import ClassLink, Link
from modelblame.model.tasks import Predictions, Task


class Bugs(Complaint):
    """Each row is judged by the task's own loss: alone, or for a ranker with its query."""

    @property
    def bugs(self) -> Dataset:
        return self.rows

    def losses(self, task: Task, outputs: Floats) -> Floats:
        return task.within(self.rows.queries).losses(outputs, self.rows.targets)

    def cotangents(self, task: Task, link: Link, margins: Floats, outputs: Floats) -> Floats:
        if isinstance(link, ClassLink):
            return link.loss_gradient(margins, task.encode(self.rows.targets))
        return task.within(self.rows.queries).gradients(margins, self.rows.targets)

    def unmet(self, task: Task, predictions: Predictions) -> Mask:
        return task.within(self.rows.queries).wrong(predictions.decided, self.rows.targets)

    def wanted(self, task: Task, predictions: Predictions) -> Array:
        return self.rows.targets
