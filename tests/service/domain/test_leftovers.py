"""Deleting during a job, and a second `serve`, leave nothing wrong behind."""

import psutil
import pytest

from modelblame.client import home
from tests.support.gated import Gate
from tests.support.servers import Service, alive, until


def test_a_version_stays_until_its_refit_has_ended(service, name, tmp_path):
    gate = Gate(service, tmp_path, name)
    refit = service.client.refit(gate.model_id, wait=False)
    gate.reached()
    refusal = service.http.delete(f"/v1/models/{gate.model_id}")
    gate.open()
    assert (refusal.status_code, refit.id in refusal.json()["detail"]) == (409, True)
    assert service.client.model(refit.id, wait=True).status == "succeeded"
    assert service.http.delete(f"/v1/models/{gate.model_id}").status_code == 204


def test_what_a_job_writes_after_its_model_is_deleted_goes_too(service, name, tmp_path):
    gate, artifacts = Gate(service, tmp_path, name), service.folder / "artifacts"
    before, refit = set(artifacts.iterdir()), service.client.refit(gate.model_id, wait=False)
    process = psutil.Process(gate.reached())
    (worker := process.parent()).suspend()  # Or it might kill the job before that writes.
    try:
        service.client.delete("models", refit.id)
        gate.open()
        until(lambda: not alive(process))
        assert set(artifacts.iterdir()) > before
    finally:
        worker.resume()
    until(lambda: set(artifacts.iterdir()) == before)


@pytest.mark.slow
def test_the_folder_names_the_address_of_a_serve_that_lives(tmp_path):
    def address():
        return (tmp_path / "data" / home.URL_FILE).read_text().strip()

    with Service(tmp_path / "data", 1) as first:
        with Service(first.folder, 1):
            assert address() == first.url
        with Service(first.folder, 1) as third:
            first.process.popen.kill()
            until(lambda: address() == third.url)
