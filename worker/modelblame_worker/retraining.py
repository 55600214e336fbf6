"""A model's retrainer. Whether a refit reproduces the model is found once, and kept."""

from modelblame.index import Index
from modelblame.refit.retrainer import Baseline, Retrainer
from modelblame_worker import mapped
from modelblame_worker.running import Running

_NAME = f"baseline-{mapped.FORMAT}.npy"


class StoredRetrainer(Retrainer):
    def __init__(self, job: Running, index: Index) -> None:
        super().__init__(index)
        self._artifacts, self._name = job.backend.artifacts, job.model.artifact(_NAME)

    def find_baseline(self) -> Baseline:
        try:
            baseline: Baseline = mapped.load(self._artifacts.path(self._name))
        except FileNotFoundError:
            baseline = super().find_baseline()
            with self._artifacts.writing(self._name) as path:
                mapped.dump(baseline, path)
        return baseline
