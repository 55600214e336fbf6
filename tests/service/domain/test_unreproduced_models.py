"""The service hands back no refit of a model that it cannot reproduce."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from modelblame import ServiceError
from tests.support.servers import as_bugs


def test_a_model_trained_with_unregistered_weights_is_ranked_but_not_refitted(service, name):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["a", "b"])
    table = X.assign(label=X.a * X.b)
    model = Ridge().fit(X, table.label, sample_weight=np.where(table.label > 0, 9, 1))
    model_id = service.register(model, table, name=name)
    fix = service.client.fix(model_id, as_bugs(table[:1].assign(label=9.0)), verify="refit").result
    assert fix.ranking
    assert fix.verification is None
    assert any("cannot be refitted" in warning for warning in fix.warnings)
    with pytest.raises(ServiceError, match="cannot be refitted"):
        service.client.refit(model_id)
