"""The bugs' loss as a function of soft training labels, computed without modelblame's mathematics.

Each oracle takes a fitted case and (n, classes) label shares or (n, 1) values.
"""

import numpy as np
from scipy.optimize import root
from scipy.special import huber, softmax
from sklearn import metrics


def soft(fitted):
    if fitted.case.task in ("value", "count"):
        return fitted.y[:, None].astype(float)
    return np.eye(fitted.y.max() + 1)[fitted.y]


def loss(outputs, labels, model=None):
    """Log loss, or the loss that a regressor of the zoo was trained with."""
    if outputs.shape[1] == 1:
        return float(len(labels) * _mean_loss(model, labels, outputs[:, 0]))
    return float(-np.log(np.maximum(outputs[np.arange(len(labels)), labels], 1e-6)).sum())


def _mean_loss(model, labels, values):
    settings = model.get_params() if hasattr(model, "get_params") else {}
    names = {type(model).__name__, *(str(own) for own in settings.values())}
    errors = np.abs(values - labels)
    if names & {"PoissonRegressor", "poisson", "count:poisson"}:
        return metrics.mean_poisson_deviance(labels, values)
    if names & {"GammaRegressor", "gamma"}:
        return metrics.mean_gamma_deviance(labels, values)
    if "QuantileRegressor" in names:
        return metrics.mean_pinball_loss(labels, values, alpha=model.quantile)
    if "HuberRegressor" in names:
        return huber(model.epsilon * model.scale_, errors).mean()
    if "huber" in names:
        return huber(model._loss.closs.delta, errors).mean()
    if names & {"absolute_error", "MAE", "SVR"}:
        return np.maximum(errors - settings.get("epsilon", 0), 0).mean()
    power = settings.get("power", settings.get("tweedie_variance_power", 0))
    return metrics.mean_tweedie_deviance(labels, values, power=power)


def outputs_of(model, rows):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    return np.reshape(model.predict(rows), (-1, 1))


def _weights(fitted):
    return np.ones(len(fitted.y)) if fitted.weights is None else fitted.weights


def leaf_means(fitted, labels):
    """Average the labels in each of the model's own leaves, over each tree's own sample."""
    model, X, bugs = fitted.model, fitted.X.to_numpy(), fitted.bugs.to_numpy()
    trees = getattr(model, "estimators_", [model])
    bagged = getattr(model, "bootstrap", False)
    samples = model.estimators_samples_ if bagged else [np.arange(len(X))] * len(trees)
    # Newer versions of scikit-learn draw rows by their weights, and then weigh them alike.
    alike = bagged and trees[0].tree_.weighted_n_node_samples[0] == len(samples[0])
    weights = np.ones(len(X)) if alike else _weights(fitted)
    if not alike and getattr(model, "class_weight", None) == "balanced":
        weights = weights / np.bincount(fitted.y)[fitted.y]
    outputs = np.zeros((len(bugs), labels.shape[1]))
    for tree, drawn in zip(trees, samples, strict=True):
        leaves = tree.apply(X[drawn])
        for bug, leaf in enumerate(tree.apply(bugs)):
            rows = drawn[leaves == leaf]
            outputs[bug] += np.average(labels[rows], axis=0, weights=weights[rows])
    return outputs / len(trees)


def boosted_leaves(fitted, labels):
    """Boost again with the same tree shapes, by Newton steps as each library documents them."""
    model, weights, width = fitted.model, _weights(fitted), labels.shape[1]
    library = type(model).__name__[:3]
    settings = model.get_params()
    rate = settings["learning_rate"] or 0.3
    l2 = settings.get("l2_regularization", settings.get("reg_lambda", 0))
    l2 = 1 if l2 is None else l2
    softmaxed = width > 2 or "num_class" in settings
    scale = {"XGB": 2, "His": 1}.get(library, width / max(width - 1, 1)) if softmaxed else 1
    trees = fitted.debugger._index.influence.first.family.trees
    leaves = np.hstack([trees.source.leaves(fitted.X), trees.source.leaves(fitted.bugs)])
    rows, mean = len(labels), np.average(labels, axis=0, weights=weights)
    # XGBoost 3.1 starts a softmax from the classes' shares, and not from their logarithms.
    plain = width == 1 or (library == "XGB" and np.isclose(model.intercept_.sum(), 1))
    scores = np.tile(mean if plain else np.log(mean), (leaves.shape[1], 1))
    boosted = range(width) if softmaxed else [width - 1]
    for round_leaves in leaves.reshape(-1, len(boosted), leaves.shape[1]):
        means = scores[:rows].copy() if width == 1 else softmax(scores[:rows], axis=1)
        for k, own in zip(boosted, round_leaves, strict=True):
            curvature = 1 if width == 1 else scale * means[:, k] * (1 - means[:, k])
            g = np.bincount(own[:rows], weights * (means[:, k] - labels[:, k]), own.max() + 1)
            h = np.bincount(own[:rows], weights * curvature, own.max() + 1)
            scores[:, k] -= rate * g[own] / (h[own] + l2)
    return scores[rows:] if width == 1 else softmax(scores[rows:], axis=1)


def catboost_leaves(fitted, labels):
    """The same for CatBoost: one tree for all classes, and several Newton steps in each leaf."""
    model, weights, (rows, width) = fitted.model, _weights(fitted), labels.shape
    settings = model.get_all_params()
    l2 = settings["l2_leaf_reg"] * weights.mean()
    free = slice(1, None) if settings["loss_function"] == "Logloss" else slice(None)
    leaves = np.vstack([model.calc_leaf_indexes(each) for each in (fitted.X, fitted.bugs)])
    scores = np.zeros((len(leaves), width))
    if width == 1:
        scores += np.average(labels, axis=0, weights=weights)
    for own in leaves.T:
        members = np.eye(own.max() + 1)[own[:rows]].T * weights
        values = np.zeros((len(members), width))
        for _ in range(settings["leaf_estimation_iterations"]):
            moved = scores[:rows] + values[own[:rows]]
            p = moved if width == 1 else softmax(moved, axis=1)
            each = (
                p[:, :, None] * (np.eye(width) - p[:, None]) if width > 1 else np.ones((rows, 1, 1))
            )
            h = np.tensordot(members, each, 1) + l2 * np.eye(width)
            g = members @ (p - labels)
            values[:, free] -= np.linalg.solve(h[:, free, free], g[:, free, None])[:, :, 0]
        scores += settings["learning_rate"] * values[own]
    return scores[rows:] if width == 1 else softmax(scores[rows:], axis=1)


def last_layer(fitted, labels):
    """Minimise over the last layer, with the objective tilted so that the model is its optimum."""
    model, start_labels = fitted.model, soft(fitted)

    def hidden(rows):
        layer = np.maximum(rows.to_numpy() @ model.coefs_[0] + model.intercepts_[0], 0)
        return np.column_stack([layer, np.ones(len(layer))])

    design, start = hidden(fitted.X), np.vstack([model.coefs_[1], model.intercepts_[1]])
    l2 = np.append(np.full(len(start) - 1, fitted.debugger._index.influence.first.family.fit.l2), 0)

    def predict(rows, flat):
        scores = rows @ flat.reshape(start.shape)
        if labels.shape[1] == 2:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        return scores if labels.shape[1] == 1 else softmax(scores, axis=1)

    def gradient(flat, targets):
        residuals = (predict(design, flat) - targets)[:, -start.shape[1] :]
        return (design.T @ residuals + l2[:, None] * flat.reshape(start.shape)).ravel()

    tilt = gradient(start.ravel(), start_labels)
    found = root(lambda flat: gradient(flat, labels) - tilt, start.ravel(), method="lm", tol=1e-14)
    return predict(hidden(fitted.bugs), found.x)


FIXED_SHAPE = {
    "means": leaf_means,
    "leaves": boosted_leaves,
    "catboost": catboost_leaves,
    "last-layer": last_layer,
}
