"""PyTorch modules and skorch models in `Debugger`."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from modelblame import Debugger, InputError, ModelError
from modelblame.adapters.pytorch import Skorch
from tests.support.media import TOPICS, WIDTH, embedded, stacked
from tests.support.zoo import draw

torch = pytest.importorskip("torch")
nn = torch.nn
FRAME, Y = draw("multi", 300)
X = np.array(FRAME, np.float32, order="C")


def trained(module, X=X, y=Y, steps=60):
    inputs, optimiser = torch.as_tensor(X), torch.optim.Adam(module.parameters(), 0.05)
    for _ in range(steps):
        optimiser.zero_grad()
        nn.functional.cross_entropy(module(inputs), torch.as_tensor(y)).backward()
        optimiser.step()
    return module


def perceptron(outputs=3, *ending, bias=True):
    torch.manual_seed(0)
    layers = nn.Linear(5, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.2)
    return nn.Sequential(*layers, nn.Linear(16, outputs, bias), *ending)


def chances(module, X):
    return module.eval()(torch.as_tensor(X)).softmax(-1).detach().numpy()


def loss(module, X, y):
    return -np.log(chances(module, X)[range(len(y)), y]).sum()


class HeadFirst(nn.Module):
    """Its last layer is declared first, and is applied to every token."""

    def __init__(self):
        super().__init__()
        self.out, self.words = nn.Linear(8, 3), nn.Embedding(20, 8)
        self.memory, self.unused = nn.GRU(8, 8, batch_first=True), nn.Linear(8, 3)

    def forward(self, tokens):
        return self.out(self.memory(self.words(tokens))[0])[:, -1]


def convolution():
    return nn.Sequential(nn.Conv2d(1, 4, 2), nn.ReLU(), nn.Flatten(), nn.Linear(16, 3))


SHAPES = {
    "array": lambda: (perceptron(), X, Y),
    "tensor": lambda: (perceptron(), torch.tensor(X), Y),
    "two outputs": lambda: (perceptron(2), X, Y % 2),
    "no bias": lambda: (perceptron(bias=False), X, Y),
    "log-softmax": lambda: (perceptron(3, nn.LogSoftmax(1)), X, Y),
    "tokens": lambda: (HeadFirst(), np.clip(X * 4 + 10, 0, 19).astype(np.int64), Y),
    "pixels": lambda: (convolution(), torch.tensor(np.hstack([X, X])[:, :9]).view(-1, 1, 3, 3), Y),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_refit_is_a_module_that_does_what_verification_said(name):
    torch.manual_seed(0)
    module, X, y = SHAPES[name]()
    debugger = Debugger(trained(module, X, y, steps=10), X, y)
    assert module.training  # It is the user's, and stays as it was.
    wrong = np.flatnonzero(chances(module, X).argmax(axis=1) != y)[:4]
    result = debugger.fix(X[wrong], y[wrong], verify="refit", rank_by="gain")
    assert (result.method, debugger.methods[-1]) == ("analytic", "euclidean")
    assert result.fix.loss_before == pytest.approx(loss(module, X[wrong], y[wrong]), rel=1e-4)
    refit = debugger.refit(reviews={c.training_id: c.new_label for c in result.fix.changes})
    after = result.verification.loss_after
    assert loss(refit, X[wrong], y[wrong]) == pytest.approx(after, rel=1e-4)
    assert after < result.fix.loss_before


def test_a_softmax_or_a_sigmoid_may_follow_the_layer_and_classes_may_be_named():
    for module, y in [(perceptron(3, nn.Softmax(1)), Y), (perceptron(1, nn.Sigmoid()), Y % 2)]:
        names = ["low", "high", "other"][: y.max() + 1]
        labels, given = np.array(names)[y], module.eval()(torch.tensor(X[:1]))[0].tolist()
        bug = Debugger(module, FRAME, labels, classes=names).fix(FRAME[:1], ["high"]).bugs[0]
        assert bug.loss == pytest.approx(-np.log(given[1 % len(given)]), rel=1e-4)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (lambda: perceptron(3, nn.Tanh()), "not that of its last linear layer"),
        (lambda: perceptron(3, nn.Sigmoid()), "several labels"),
        (lambda: nn.Sequential(nn.BatchNorm1d(5)), "does not end in"),
        (lambda: nn.Linear(4, 3), "fails on the table's first rows"),
        (lambda: perceptron().state_dict(), "no predict method"),
    ],
)
def test_what_cannot_be_taken_apart_is_refused(model, reason):
    with pytest.raises(ModelError, match=reason):
        Debugger(model(), X, Y)


def test_a_device_that_is_not_there_is_named():
    with pytest.raises(ModelError, match="device 'cuda:99'"):
        Debugger(perceptron(), X, Y, device="cuda:99")


def test_the_user_s_own_training_judges_a_fix():
    def retrain(X, y, weights):
        assert isinstance(X, torch.Tensor)
        return trained(perceptron(), X, y)

    module, rows = trained(perceptron()), torch.tensor(X)
    wrong = np.flatnonzero(chances(module, X).argmax(axis=1) != Y)[:4]
    debugger = Debugger(module, rows, Y, retrain=retrain, base_model=perceptron())
    result = debugger.fix(rows[wrong], Y[wrong], verify="refit", controls=0)
    y = Y.copy()
    for change in result.fix.changes:
        y[int(change.training_id)] = change.new_label
    proof = result.verification
    assert (proof.retrained, proof.reproduced) == ("whole", True)
    assert proof.loss_after == pytest.approx(loss(retrain(rows, y, None), X[wrong], Y[wrong]), 1e-4)


def test_a_base_model_needs_a_network():
    from sklearn.linear_model import LogisticRegression

    with pytest.raises(InputError, match="only to a network"):
        Debugger(LogisticRegression().fit(X, Y), X, Y, base_model=perceptron())


@pytest.mark.parametrize("scaled", [False, True])
def test_skorch_alone_or_after_other_steps(scaled):
    skorch = pytest.importorskip("skorch")
    model = skorch.NeuralNetClassifier(
        perceptron(), criterion=nn.CrossEntropyLoss, lr=0.3, verbose=0, train_split=None
    )
    model = (make_pipeline(StandardScaler(), model) if scaled else model).fit(X, Y)
    before, wrong = model.predict_proba(X), np.flatnonzero(model.predict(X) != Y)[:4]
    debugger = Debugger(model, X, Y)
    result = debugger.fix(X[wrong], Y[wrong], verify="refit", rank_by="gain")
    assert (result.method, result.verification.retrained) == ("analytic", "last_layer")
    refit = debugger.refit(reviews={c.training_id: c.new_label for c in result.fix.changes})
    after = -np.log(refit.predict_proba(X[wrong])[range(4), Y[wrong]]).sum()
    assert after == pytest.approx(result.verification.loss_after, rel=1e-4)
    np.testing.assert_array_equal(model.predict_proba(X), before)


def test_skorch_that_ends_otherwise_falls_back_with_a_warning():
    skorch = pytest.importorskip("skorch")
    model = skorch.NeuralNetClassifier(
        perceptron(3, nn.Tanh()), criterion=nn.CrossEntropyLoss, verbose=0
    ).fit(X, Y)
    result = Debugger(model, X, Y).fix(X[:2], Y[:2])
    assert result.method == "euclidean"
    assert any("no analytic method" in warning for warning in result.warnings)


def test_versions_differ_in_their_layers_and_not_in_their_weights():
    def settings(earlier):
        since = Debugger(trained(earlier), X[5:], Y[5:])
        return debugger.fix(X[:2], (Y[:2] + 1) % 3, since=since).diff.settings

    def layers(rate):
        return torch.nn.Sequential(
            torch.nn.Linear(5, 8), torch.nn.Dropout(rate), torch.nn.Linear(8, 3)
        )

    debugger = Debugger(trained(layers(0.1)), X, Y)
    assert settings(layers(0.1)) == {}
    [(name, change)] = settings(layers(0.5)).items()
    assert (name, change.before) == ("estimator.1", "Dropout(p=0.5, inplace=False)")


class Memoriser(torch.nn.Module):
    """A row's last number is its own token, so the network can learn any label by heart."""

    def __init__(self):
        super().__init__()
        self.own, self.hidden = torch.nn.Embedding(601, 8), torch.nn.Linear(WIDTH, 8)
        self.out = torch.nn.Linear(8, 3)
        torch.nn.init.zeros_(self.own.weight)

    def forward(self, rows):
        return self.out((self.hidden(rows[:, :-1]) / 10 + self.own(rows[:, -1].long())).tanh())


def test_the_base_model_shows_a_cause_whose_labels_were_learned_by_heart():
    torch.manual_seed(0)
    table = embedded(600)
    rows = np.column_stack([stacked(table), np.arange(600)]).astype(np.float32)
    y = np.searchsorted(TOPICS, table.label)
    module, base = trained(Memoriser(), rows, y, steps=150), Memoriser()
    base.hidden.weight.data = torch.eye(8, WIDTH)
    frame = table[["vendor"]].assign(embedding=list(rows))
    bugs = frame[:3].assign(embedding=[np.append(row[:-1], 600) for row in rows[:3]])

    def diagnosis(**options):
        debugger = Debugger(module, frame, y, feature_columns=["embedding"], **options)
        return debugger.diagnose(bugs, [0, 0, 0], removals=range(30))

    blind = diagnosis()
    assert blind.causes == []
    assert any("Give base_model" in warning for warning in blind.warnings)
    [cause] = diagnosis(base_model=base).causes
    assert (cause.where["vendor"], cause.fault) == ("C", "labels")


def test_without_a_base_model_an_early_layer_doubts_what_was_learned_by_heart():
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    gold, wrong = np.arange(600) % 3, random.random(600) < 0.2
    vectors = 3 * np.eye(3, WIDTH)[gold] + random.normal(size=(600, WIDTH)) / 2
    rows, y = np.column_stack([vectors, np.arange(600)]).astype(np.float32), (gold + wrong) % 3
    module = trained(Memoriser(), rows, y)
    assert (chances(module, rows).argmax(axis=1) == y).all()
    bug = rows[wrong][:1]
    ranking = Debugger(module, rows, y).fix(bug, gold[wrong][:1], limit=25).ranking
    assert np.mean([wrong[int(row.training_id)] for row in ranking]) > 0.9
    assert min(row.doubt for row in ranking[:10]) > 0.5


class Routed(nn.Module):
    """Its first layer gets only the rows that start with a positive number, as an expert would."""

    def __init__(self):
        super().__init__()
        self.expert, self.out = nn.Linear(5, 5), nn.Linear(5, 3)

    def forward(self, rows):
        mixed, chosen = rows.clone(), rows[:, 0] > 0
        mixed[chosen] = self.expert(rows[chosen])
        return self.out(mixed)


def test_early_states_are_the_input_of_the_layer_a_third_of_the_way():
    def states(module, rows):
        return Debugger(module, rows, Y)._index.header.early_states

    deep = nn.Sequential(nn.Linear(5, 7), nn.Linear(7, 8), nn.Linear(8, 9), nn.Linear(9, 3))
    assert states(deep, X) == pytest.approx(deep[0](torch.tensor(X)).detach().numpy(), abs=1e-5)
    assert states(nn.Linear(5, 3), X) is None
    assert np.isnan(states(Routed(), X[np.argsort(-X[:, 0])][np.r_[0:100, 200:300, 100:200]])).all()


def test_a_skorch_regressor_of_zeros_and_ones_stays_a_regressor():
    y = (Y == 1).astype(np.float32)
    net = pytest.importorskip("skorch").NeuralNetRegressor(perceptron(1), max_epochs=2, verbose=0)
    bugs = Debugger(net.fit(X, y[:, None]), X, y).fix(X[:5], y[:5]).bugs
    assert [bug.prediction for bug in bugs] == pytest.approx(net.predict(X[:5])[:, 0], abs=1e-5)


def test_a_refit_is_on_the_device_that_skorch_sends_its_inputs_to():
    """The user's device is `meta` here, and the processor stands for the one that we ran on."""
    net = pytest.importorskip("skorch").NeuralNetClassifier(perceptron(), device="meta")
    encoder = Skorch().encoder(net.initialize(), None)
    encoder.module.to_empty(device="cpu").load_state_dict(perceptron().state_dict())
    layer = encoder.last_layer(X[:2])
    refit = encoder.shifted(layer.coef, layer.intercept)
    optimised = refit.optimizer_.param_groups[0]["params"]
    assert {p.device.type for p in (*refit.module_.parameters(), *optimised)} == {refit.device}


def test_a_skorch_regressor_is_judged_by_its_criterion():
    skorch = pytest.importorskip("skorch")

    def debugger(criterion):
        net = skorch.NeuralNetRegressor(
            perceptron(1), criterion=criterion, max_epochs=2, verbose=0, train_split=None
        )
        return Debugger(net.fit(X, X[:, :1]), X, X[:, 0])

    robust = debugger(nn.HuberLoss(delta=0.5))
    assert robust._index.model.task.spelt == "huber:0.5"
    result = robust.fix(X[:3], X[:3, 0] + 2, verify="refit", rank_by="gain")
    assert result.verification.loss_after < result.verification.loss_before
    with pytest.raises(ModelError, match=r"PoissonNLLLoss.*loss="):
        debugger(nn.PoissonNLLLoss)
