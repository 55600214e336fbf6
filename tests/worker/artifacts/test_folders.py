"""What the service does with networks before it needs PyTorch. tests/networks has the rest."""

from importlib.util import find_spec

import pytest

from modelblame import InputError
from tests.support.archives import as_tar, as_zip
from tests.support.networks import texts
from tests.support.tickets import ticket_model, tickets

FILES = {"config.json": b"{}", "model.safetensors": b"weights"}
without_pytorch = pytest.mark.skipif(bool(find_spec("torch")), reason="PyTorch is installed")


def test_an_archive_that_escapes_its_folder_is_refused(service, name):
    error = service.post_model(as_tar(FILES | {"../x.json": b"x"}), texts(20), name=name).json()[
        "error"
    ]
    assert (error["status"], error["field"]) == (422, "model")
    assert "outside its folder" in error["detail"]


@without_pytorch
@pytest.mark.parametrize(
    "model",
    [
        as_zip(FILES),
        as_zip({"model/data.pkl": b""}),
        b"ctorch.nn\nLinear\n.",
        b"cskorch\nNeuralNet\n.",
    ],
    ids=["folder", "torch.save", "module", "skorch"],
)
def test_without_pytorch_a_network_s_error_names_the_extra(service, name, model):
    error = service.post_model(model, texts(20), name=name).json()["error"]
    assert error["status"] == 422
    assert "the extra [torch]" in error["detail"]


def test_only_a_network_has_a_base_model(service, name):
    model = ticket_model()
    job = service.client.register(
        model, tickets(), name=name, label_column="label", base_model=model, wait=False
    )
    error = service.get(f"/v1/models/{job.id}", wait=60)["error"]
    assert (error["field"], error["detail"]) == (
        "base_model",
        "base_model applies only to a network.",
    )


def test_the_client_sends_no_other_folder_and_fetches_nothing(service, tmp_path):
    fields = {"name": "unsent", "label_column": "label"}
    with pytest.raises(InputError, match=r"without config\.json"):
        service.client.register(tmp_path, texts(20), **fields)
    with pytest.raises(InputError, match="Nothing is fetched by name"):
        service.client.register(ticket_model(), tickets(), base_model="bert-base", **fields)
