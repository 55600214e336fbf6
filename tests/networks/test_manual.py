"""docs/networks.md, run as it is written."""

import shutil

import numpy as np
import pandas as pd
import torch
import transformers

from tests.library.adapters.test_pytorch import X, Y, perceptron, trained
from tests.networks.test_folders import BUGS, HOLDOUT, TABLE
from tests.support.documented import blocks, follow


def test_the_commands_lead_from_a_folder_to_a_corrected_table(
    service, tuned, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(tuned.parent, tmp_path / "work"))
    for name, table in {"train": TABLE, "test": HOLDOUT, "bugs": BUGS}.items():
        table.to_csv(f"{name}.csv", index=False)
    printed = follow(service, "".join(blocks("networks", "sh")))
    assert "Retraining the last layer with it" in printed
    assert "Retrained the last layer with" in printed
    assert list(pd.read_csv("corrected.csv").label[[17, 204]]) == ["money", "sport"]
    assert (
        transformers.pipeline("text-classification", "refit")("weather1")[0]["label"] == "weather"
    )


def test_the_programs_run():
    def embed(texts):
        return np.array([[text.count(f"money{n}") for n in range(12)] for text in texts], float)

    names = {
        "X": X,
        "y": Y,
        "X_bugs": X[:3],
        "y_bugs": (Y[:3] + 1) % 3,
        "module": trained(perceptron()),
    }
    names |= {"train": trained, "new_module": perceptron, "embed": embed}
    names |= {"texts": list(TABLE.text), "labels": TABLE.label}
    for program in blocks("networks", "python"):
        exec(program, names)
    assert isinstance(names["better"], torch.nn.Module)
    assert (names["table"].label != Y).sum() == len(names["reviews"]) > 0
    assert names["proof"].retrained == "whole"
