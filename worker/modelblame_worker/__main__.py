"""`modelblame worker` hands over to this: `python -m modelblame_worker READY_FD QUEUE...`."""

import os
import sys

from modelblame_service import logs
from modelblame_worker.executor import job_process, sql_worker, warm_up
from modelblame_worker.executor.redis_worker import work


def main(ready_fd: int, queues: list[str]) -> None:
    backend = job_process.backend()
    logs.configure(backend.settings.log_level)
    backend.database.migrate()
    backend.artifacts.drop_abandoned_drafts()
    warm_up.up(backend)
    logs.log("worker ready", queues=queues)
    if ready_fd >= 0:
        os.write(ready_fd, b".")
    if backend.broker is None:
        sql_worker.work(backend, queues)
    else:
        work(backend, backend.broker, queues)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
