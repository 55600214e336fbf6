"""Kill the whole service while traffic arrives, and start it again on the same folder."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import psutil

from tests.support.fixtures import register_tickets
from tests.support.servers import Api, Service, until

SENDERS, BATCH = 4, 50


def send(api, batch):
    """The rows have no ids, so only the key tells a retry from a new batch."""
    row = {"features": {"hours": 2, "team": "ops", "urgent": False}, "batch": batch}
    body = {"model_id": "tickets", "predictions": [row] * BATCH}
    api.post("/v1/predictions", body, 0, {"Idempotency-Key": str(batch)}).raise_for_status()


def test_a_kill_loses_no_acknowledged_row_and_retries_count_once(tmp_path):
    numbers, tried, acknowledged = count(), [], []

    def keep_sending(api):
        with suppress(httpx.TransportError):
            for batch in numbers:
                tried.append(batch)
                send(api, batch)
                acknowledged.append(batch)

    with ThreadPoolExecutor(SENDERS) as pool, Service(tmp_path / "data", 1) as service:
        register_tickets(service, "tickets")
        senders = [pool.submit(keep_sending, Api(service.url)) for _ in range(SENDERS)]
        until(lambda: len(acknowledged) >= 100)
        for process in [service.process.popen, *service.process.descendants()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        for sender in senders:
            sender.result()
    assert len(tried) == len(acknowledged) + SENDERS

    with Service(tmp_path / "data", 1) as service:
        kept = service.client.traffic("tickets", where={"batch": acknowledged}).total.rows
        assert kept == BATCH * len(acknowledged)
        assert service.client.traffic("tickets").total.rows % BATCH == 0
        for batch in tried:
            send(service, batch)
        assert service.client.traffic("tickets").total.rows == BATCH * len(tried)
