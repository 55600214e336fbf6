"""PyTorch modules and skorch models in the service."""

import pickle
import re
import subprocess
import sys
import time

import numpy as np
import pytest
import skorch
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from modelblame import ServiceError
from modelblame_worker.artifacts import mapped
from tests.library.adapters.test_pytorch import perceptron, trained
from tests.support.servers import Service, until
from tests.support.zoo import draw

FRAME, Y = draw("multi", 300)
FRAME = FRAME.astype(np.float32)
TABLE, X = FRAME.assign(label=Y), FRAME.to_numpy()
BUGS = TABLE[:4].assign(label=(Y[:4] + 1) % 3)


def local_class():
    """As in a notebook, a worker cannot import it."""

    class Mine(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.hidden, self.out = torch.nn.Linear(5, 8), torch.nn.Linear(8, 3)

        def forward(self, rows):
            return self.out(self.hidden(rows).relu())

    return Mine


def in_skorch():
    net = skorch.NeuralNetClassifier(local_class(), criterion=torch.nn.CrossEntropyLoss, verbose=0)
    return make_pipeline(StandardScaler(), net).fit(FRAME, Y)


def loss(model):
    if isinstance(model, torch.nn.Module):
        chances = model.eval()(torch.tensor(X[:4])).softmax(-1).detach().numpy()
    else:
        chances = model.predict_proba(FRAME[:4])
    return -np.log(chances[range(4), BUGS.label]).sum()


@pytest.mark.parametrize("way", ["live", "torch.save", "skorch"])
def test_a_refit_comes_back_as_it_was_sent_and_does_what_was_verified(service, name, way, tmp_path):
    torch.manual_seed(0)
    client, path = service.client, tmp_path / "model"
    if way == "torch.save":
        torch.save(model := trained(perceptron()), path)
    else:
        model = in_skorch() if way == "skorch" else trained(local_class()())
    job = client.register(path if path.exists() else model, TABLE, name=name, label_column="label")
    assert job.result.estimator == ("Sequential" if path.exists() else "Mine")
    result = client.fix(job.id, BUGS, verify="refit", controls=0, rank_by="gain").result
    assert result.fix.loss_before == pytest.approx(loss(model), rel=1e-4)

    client.review(job.id, {change.training_id: change.new_label for change in result.fix.changes})
    client.save_model(client.refit(job.id).id, path)
    refit = (
        torch.load(path, weights_only=False)
        if way == "torch.save"
        else pickle.loads(path.read_bytes())
    )
    assert loss(refit) == pytest.approx(result.verification.loss_after, rel=1e-4)
    assert loss(refit) < loss(model)


def test_weights_alone_are_refused(service, name, tmp_path):
    torch.save(perceptron().state_dict(), tmp_path / "weights.pt")
    with pytest.raises(ServiceError, match="weights alone"):
        service.client.register(tmp_path / "weights.pt", TABLE, name=name, label_column="label")


def noting(log, pause=0.0):
    """A module that writes down how many rows each batch has."""

    class Noting(local_class()):
        def forward(self, rows):
            with log.open("a") as file:
                print(len(rows), file=file)
            time.sleep(pause)
            return super().forward(rows)

    return Noting()


def test_no_job_embeds_the_table_or_a_holdout_again(service, name, tmp_path):
    def embedded():
        rows = sum(map(int, log.read_text().split()))
        log.write_text("")
        return rows

    client, log = service.client, tmp_path / "log"
    holdout, fresh = (TABLE.assign(**{TABLE.columns[0]: X[:, 0] + n})[:100] for n in (1, 2))
    job = client.register(noting(log), TABLE, name=name, label_column="label", holdout_data=holdout)
    # The 200 rows on which the model was first tried pass once more, for their early states.
    assert 600 <= embedded() <= 610
    client.fix(job.id, BUGS, verify="refit")
    assert embedded() <= len(BUGS)
    client.set_holdout(job.id, fresh)
    assert embedded() == 100
    client.fix(job.id, BUGS, verify="refit")
    assert embedded() <= len(BUGS)


def test_embedding_shows_its_progress_and_can_be_cancelled(service, name, tmp_path):
    frame, labels = draw("multi", 50_000)
    model, table = noting(log := tmp_path / "log", pause=0.5), frame.assign(label=labels)
    job = service.client.register(model, table, name=name, label_column="label", wait=False)
    until(lambda: (service.client.model(job.id).stage or "").startswith("embedding: "), 120)
    until(lambda: "embedding: 0 " not in service.client.model(job.id).stage)
    assert re.fullmatch(r"embedding: [\d,]+ of 50,000 rows", service.client.model(job.id).stage)
    assert service.post(f"/v1/models/{job.id}/cancel").json()["status"] == "cancelled"

    def has_stopped():
        before = log.read_text()
        time.sleep(1.5)
        return log.read_text() == before

    until(has_stopped, 30)
    assert sum(map(int, log.read_text().split())) < 50_000


def test_the_device_is_the_one_that_the_setting_names_now(tmp_path):
    with Service(tmp_path / "data", workers=1) as service:
        job = service.client.register(perceptron(), TABLE, name="a", label_column="label")
    with Service(tmp_path / "data", workers=1, device="cuda:99") as service:
        with pytest.raises(ServiceError, match="cannot use the device 'cuda:99'"):
            service.client.register(perceptron(), TABLE, name="b", label_column="label")
        with pytest.raises(ServiceError, match="cannot use the device 'cuda:99'"):
            service.client.fix(job.id, BUGS.assign(**{BUGS.columns[0]: 0.5}))


def test_stored_weights_are_mapped_and_stay_tied(tmp_path):
    module = torch.nn.Sequential(torch.nn.Embedding(500, 64), torch.nn.Linear(64, 500))
    module[1].weight = module[0].weight
    module.register_buffer("coarse", torch.ones(3, dtype=torch.bfloat16))
    mapped.dump(module, path := tmp_path / "part.npy")
    loaded, tokens = mapped.load(path), torch.arange(5)
    assert loaded(tokens).equal(module(tokens))
    assert loaded[1].weight is loaded[0].weight
    assert loaded.coarse.dtype == torch.bfloat16

    start = path.read_bytes().index(module[0].weight.detach().numpy().tobytes())
    with path.open("r+b") as file:
        file.seek(start)
        file.write(np.float32(7).tobytes())
    assert loaded[0].weight[0, 0] == 7  # It is the file's own page.


def test_pytorch_is_not_imported_until_a_network_comes():
    program = """
import sys
import modelblame_service.cli, modelblame_service.web.app
from modelblame_worker.executor import warm_up, worker
warm_up.up()
print([name for name in ("torch", "transformers", "skorch") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
