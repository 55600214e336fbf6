"""Other ways to choose the rows to review. Each orders every row, the first to review first."""

import tempfile

import numpy as np
import torch
from captum.influence import TracInCPFast
from cleanlab.rank import get_label_quality_scores
from kronfluence import Analyzer, FactorArguments, ScoreArguments, Task, prepare_model
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.networks.training import last_layer

#: The rows from which kronfluence estimates its covariances, and corrects their eigenvalues.
COVARIANCE_ROWS, EIGENVALUE_ROWS = 500, 100


def nearest_rows(scenario, rows, inputs, truth):
    """(bugs, n): by cosine to the (n, width) embeddings, with rows of the bug's own label last."""
    distances = cdist(scenario.trainer.run(scenario.folder, inputs)[0], rows, "cosine")
    distances[truth[:, None] == scenario.labels] = np.inf
    return np.argsort(distances, axis=1)


def nearest_neighbours(scenario):
    """The bugs take turns to name their nearest row that has another label."""
    rows, _ = scenario.trainer.run(scenario.folder, scenario.inputs)
    turns = nearest_rows(scenario, rows, *scenario.bugs).T.ravel()
    return turns[np.sort(np.unique(turns, return_index=True)[1])]


def cleanlab(scenario):
    """Worst label first, by a logistic regression out of fold on the base network's embeddings."""
    embeddings = normalize(scenario.trainer.base_embeddings(scenario.inputs))
    chances = cross_val_predict(
        LogisticRegression(max_iter=1000), embeddings, scenario.labels, method="predict_proba"
    )
    return np.argsort(get_label_quality_scores(scenario.labels, chances))


def tracin(scenario):
    """The strongest opponents of the bugs' summed loss, by the last layer at three checkpoints."""
    network, training, bugs = _in_torch(scenario)

    def restore(network, checkpoint):
        network.inner.load_state_dict(scenario.trainer.load(checkpoint).state_dict())
        return 1.0

    tracer = TracInCPFast(
        network,
        last_layer(network),
        DataLoader(training, 64),
        [f"{scenario.folder}{suffix}" for suffix in (".1", ".2", "")],
        restore,
        torch.nn.CrossEntropyLoss(reduction="sum"),
    )
    return np.argsort(tracer.influence(bugs.tensors).sum(dim=0).numpy())


def kronfluence(scenario):
    """The most harmful to the bugs' summed loss, by EK-FAC on linear and convolutional layers."""
    network, training, bugs = _in_torch(scenario)
    task = _Classification()
    with tempfile.TemporaryDirectory() as folder:
        analyzer = Analyzer(
            "bugs", prepare_model(network, task), task, True, disable_tqdm=True, output_dir=folder
        )
        factors = FactorArguments(
            covariance_max_examples=COVARIANCE_ROWS, lambda_max_examples=EIGENVALUE_ROWS
        )
        analyzer.fit_all_factors("ekfac", training, 32, factor_args=factors)
        # No damping factor means a tenth of each layer's mean eigenvalue.
        summed = ScoreArguments(damping_factor=None, aggregate_query_gradients=True)
        analyzer.compute_pairwise_scores(
            "summed", "ekfac", bugs, training, len(bugs), 32, score_args=summed
        )
        return np.argsort(analyzer.load_pairwise_scores("summed")["all_modules"][0].numpy())


class _Classification(Task):
    def compute_train_loss(self, batch, model, sample=False):
        logits, labels = model(*batch[:-1]), batch[-1]
        if sample:
            labels = torch.multinomial(logits.detach().softmax(dim=1), 1)[:, 0]
        return cross_entropy(logits, labels, reduction="sum")

    def compute_measurement(self, batch, model):
        return self.compute_train_loss(batch, model)


class _Positional(torch.nn.Module):
    """Tensors in, logits out, as both libraries expect."""

    def __init__(self, inner, names):
        super().__init__()
        self.inner, self.names = inner, names

    def forward(self, *tensors):
        return self.inner(**dict(zip(self.names, tensors, strict=True))).logits


def _in_torch(scenario):
    """The network, the training rows and the bugs."""
    trainer, sets = scenario.trainer, []
    for inputs, labels in (scenario.inputs, scenario.labels), scenario.bugs:
        tensors = trainer.tensors(inputs)
        sets.append(TensorDataset(*tensors.values(), torch.tensor(labels)))
    return _Positional(trainer.load(scenario.folder), list(tensors)).eval(), *sets


PEERS = {
    "Nearest neighbours": nearest_neighbours,
    "Captum's TracIn": tracin,
    "kronfluence": kronfluence,
    "cleanlab": cleanlab,
}
