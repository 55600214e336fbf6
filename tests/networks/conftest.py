"""Networks in the real service. These need the extra `torch`, and bin/test-integrations has it."""

import os

import pytest

from tests.support import networks

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(scope="session")
def tuned(tmp_path_factory):
    """A text classifier's folder, with `base` beside it."""
    root = tmp_path_factory.mktemp("bert")
    return networks.save_text_classifier(
        root / "tuned", networks.spoilt_texts(), base=root / "base"
    )
