"""Logging from a serving process, to the real service and to one that is away."""

import json
import subprocess
import sys

import numpy as np
import pytest

from modelblame import Client, InputError
from tests.support.receiver import Receiver
from tests.support.servers import TOKEN, until
from tests.support.tickets import FEATURES, tickets

ROW = {"hours": 3.5, "team": "ops", "urgent": False}


def test_rows_and_late_labels_arrive_and_a_bad_row_harms_no_other(service, model_id):
    frame = tickets(40)[FEATURES]
    with service.client.traffic_logger(model_id) as logger:
        logger.log(frame, np.array(["late"] * 40), probability=np.full(40, 0.25), region="eu")
        row = dict(ROW)
        logger.log(row, "late", id=7, probability=0.25)
        row["team"] = "changed afterwards"
        logger.log(ROW, "late", probability=7)
        logger.log(frame, ["too few"])
        logger.log(object())
        logger.log_label(7, "solved")
    assert (logger.sent, logger.pending, logger.dropped) == (42, 0, 42)
    total = service.client.traffic(model_id).total
    assert (total.rows, total.labelled_rows, total.mean_prediction) == (41, 1, 0.25)
    assert [bug.features for bug in service.client.bugs(model_id)] == [ROW]
    logger.log(ROW)
    assert logger.dropped == 43


def test_while_the_service_is_away_the_queue_is_bounded_and_a_batch_keeps_its_key(caplog):
    with Receiver() as server:
        server.answer(502)
        logger = Client(server.url, TOKEN).traffic_logger("m", max_bytes=2000, flush_seconds=0.01)
        for _ in range(100):
            logger.log(ROW, "late")
        kept = logger.pending
        assert 0 < kept < 20
        assert (logger.flush(0.01), logger.dropped) == (False, 100 - kept)
        until(lambda: len(server.calls) >= 2)
        server.answer(201, b'{"warnings": []}')
        assert logger.flush()
        logger.close()
    batches = {(headers["Idempotency-Key"], body) for _, headers, body in server.calls}
    assert sum(len(json.loads(body)["predictions"]) for _, body in batches) == logger.sent == kept
    assert sum("queue is full" in record.message for record in caplog.records) == 1


def test_closing_gives_up_on_a_service_that_does_not_answer():
    with Receiver() as server:
        server.answer(201, seconds=1)
        logger = Client(server.url, TOKEN).traffic_logger("m", flush_seconds=0.01)
        logger.log(ROW)
        until(lambda: server.calls)
        logger.log(ROW)
        logger.close(0)
    assert (logger.sent, logger.pending, logger.dropped) == (0, 0, 2)
    with pytest.raises(InputError, match="flush_seconds"):
        Client(server.url, TOKEN).traffic_logger("m", flush_seconds=0)


SERVER = """
import multiprocessing, os, sys
from modelblame import Client

logger = Client(sys.argv[1], sys.argv[2]).traffic_logger(sys.argv[3], flush_seconds=600)
serve = lambda rows: [logger.log({"hours": 1}, "late") for _ in range(rows)]
serve(1)
child = multiprocessing.get_context("fork").Process(target=serve, args=[10])
child.start()
child.join()
if os.fork():
    os.wait()
else:
    serve(100)
"""


@pytest.mark.slow
def test_each_forked_process_sends_its_own_rows_at_exit(service, model_id):
    command = [sys.executable, "-c", SERVER, service.url, TOKEN, model_id]
    subprocess.run(command, check=True, timeout=120)
    assert service.client.traffic(model_id).total.rows == 111
