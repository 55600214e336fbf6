"""A model whose training waits on a file, so that a test decides when a slow job ends.

Workers load it from here, so they need the checkout on their PYTHONPATH.
"""

import os
import signal
import time
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from tests.support.datasets import tabular
from tests.support.servers import until
from tests.support.tickets import FEATURES, ticket_bugs, tickets


class Gated(LogisticRegression):
    def __init__(self, folder=None):
        super().__init__()
        self.folder = folder

    def fit(self, X, y):
        if self.folder is not None:
            (Path(self.folder) / f"pid-{os.getpid()}").touch()
            until((order := Path(self.folder) / "order").exists, 100)
            if order.read_text() == "grow":
                self.ballast = b"x" * 2**30
                time.sleep(60)
            if order.read_text() == "kill the worker":
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(60)
        return super().fit(X, y)


class Telling(LogisticRegression):
    """Once the file at `self.secret` exists, every prediction fails and quotes it."""

    def decision_function(self, X):
        if (secret := Path(getattr(self, "secret", "/"))).is_file():
            raise ValueError(secret.read_text())
        return super().decision_function(X)


class Gate:
    """Registers such a model, and watches the jobs that retrain it."""

    def __init__(self, api, folder, name="gated"):
        self.api, self.folder, table = api, folder / f"{name}-gate", tickets()
        self.folder.mkdir()
        model = tabular(Gated()).fit(table[FEATURES], table.label)
        model[-1].folder = str(self.folder)
        self.model_id, self._seen = api.register(model, table, name=name), set()

    def start(self, **options):
        """A verified fix's path."""
        options = {"verify": "refit", "controls": 0} | options
        return self.api.post_fix(self.model_id, ticket_bugs(), 0, **options).headers["Location"]

    def reached(self):
        """The id of the next process to arrive at the gate."""
        arrived = until(lambda: set(self.folder.glob("pid-*")) - self._seen).pop()
        self._seen.add(arrived)
        return int(arrived.name.removeprefix("pid-"))

    def open(self, order="go"):
        (self.folder / "draft").write_text(order)
        (self.folder / "draft").rename(self.folder / "order")
