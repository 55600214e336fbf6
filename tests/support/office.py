"""The service's use cases and the worker's jobs in one process, on real SQLite and real files.

A test can then make hundreds of versions in seconds, and choose when each job runs.
"""

import io

from modelblame.contract.repairs import Repair
from modelblame_service.domain.decisions import decided, exports, refits, repairs, reviews
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.given import Given
from modelblame_service.jobs import lifecycle
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import RepairRecord, ReviewRecord
from modelblame_worker.cache import Cache
from modelblame_worker.executor import attempt
from tests.support.servers import as_bytes


class Office:
    def __init__(self, folder, **settings):
        self.backend = Backend.connect(Settings(data_dir=folder, **settings), durable=False)
        self.backend.database.migrate()

    def submit(self, model, table, name="m", **fields):
        """Returns the id of a version whose job has not run."""
        files = {"model": model, "training_data": table}
        given = Given({role: io.BytesIO(as_bytes(own)) for role, own in files.items()})
        registration = models.Registration(name=name, label_column="label", **fields)
        return models.register(self.backend, registration, given).model.id

    def run(self, model_id):
        job = models.get(self.backend, model_id)
        with self.backend.database.writing() as session:
            number = lifecycle.claim(session, job.id, 600).attempt
        status = attempt.run(self.backend, job.id, number, Cache())
        assert status == "succeeded", models.get(self.backend, model_id).error
        return model_id

    def register(self, model, table, **fields):
        return self.run(self.submit(model, table, **fields))

    def refit(self, model_id):
        return self.run(
            refits.request_refit(self.backend, model_id, refits.RefitRequest(), "ana").model.id
        )

    def result(self, model_id):
        return models.ready(models.get(self.backend, model_id))

    def review(self, model_id, training_id, label, reviewer="ana"):
        """A label of None removes the row."""
        decision = reviews.Decision(training_id=training_id, label=label, remove=label is None)
        return reviews.record(self.backend, model_id, [decision], reviewer)[0]

    def repair(self, model_id, reviewer="ana", **content):
        return repairs.record(self.backend, model_id, Repair(**content), reviewer)

    def undo(self, model_id, decision):
        kind = ReviewRecord if hasattr(decision, "training_id") else RepairRecord
        decided.undo(self.backend, kind, model_id, decision.id, "ana")

    def corrected(self, model_id):
        return exports.table(self.backend, models.get(self.backend, model_id), corrected=True)
