"""Calls on evaluations and suites."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from modelblame.client.models import ModelCalls
from modelblame.client.transport import FilePath, path_of
from modelblame.contract.resources import EvaluationJob
from modelblame.data.cells.values import plain
from modelblame.errors import InputError


class EvaluationCalls(ModelCalls):
    def evaluate(
        self,
        model_id: str,
        checks: list[dict[str, Any]] | FilePath | None = None,
        *,
        wait: bool = True,
        **options: Any,
    ) -> EvaluationJob:
        """Measure a model on its holdout. A failed check raises nothing: see `result.passed`.

        `checks` is a list or a suite's YAML file. Left out, it is the saved suite. `options` are
        the other fields of `POST /v1/evaluations`.
        """
        body = plain({**_suite(checks), **options, "model_id": model_id})
        return self._transport.job(EvaluationJob, "POST", path_of("evaluations"), wait, json=body)

    def get_evaluation(self, evaluation_id: str, *, wait: bool = False) -> EvaluationJob:
        """An evaluation as it stands."""
        return self._transport.job(
            EvaluationJob, "GET", path_of("evaluations", evaluation_id), wait
        )

    def evaluations(self, model_id: str | None = None) -> list[EvaluationJob]:
        """Newest first."""
        return list(self._transport.items(EvaluationJob, path_of("evaluations"), model_id=model_id))

    def save_suite(
        self, model_id: str, checks: list[dict[str, Any]] | FilePath, **options: Any
    ) -> None:
        """Keep checks for the model's name, to run on each new version and each verified fix."""
        body = plain({**_suite(checks), **options})
        self._transport.send("PUT", self._model_path(model_id, "suite"), json=body)

    def suite(self, model_id: str) -> dict[str, Any]:
        """The checks that are kept for the model's name."""
        return dict(self._transport.send("GET", self._model_path(model_id, "suite")).json())

    def delete_suite(self, model_id: str) -> None:
        """Stop running the kept checks."""
        self._transport.send("DELETE", self._model_path(model_id, "suite"))


class _Loader(yaml.SafeLoader):
    """Classes are often called yes and no, which YAML 1.1 would read as truth values."""

    def construct_yaml_bool(self, node: Any) -> Any:
        return {"true": True, "false": False}.get(node.value.lower(), node.value)

    def construct_yaml_int(self, node: Any) -> Any:
        padded = re.fullmatch(r"0\d+|.*:.*", node.value)  # An id such as 007, or a time of day.
        return node.value if padded else super().construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.construct_yaml_bool)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)


def _suite(checks: Any) -> dict[str, Any]:
    if isinstance(checks, str | os.PathLike):
        path = Path(checks)
        try:
            checks = yaml.load(path.read_bytes(), _Loader)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise InputError(f"{path.name} is not valid YAML: {error}", "checks") from error
        if not checks:
            raise InputError(f"{path.name} holds no checks.", "checks")
    if isinstance(checks, Mapping):
        return dict(checks)
    return {} if checks is None else {"checks": checks}
