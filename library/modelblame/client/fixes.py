"""Calls on fixes and comparisons."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from modelblame.client.bugs import BugCalls
from modelblame.client.transport import path_of
from modelblame.contract.resources import ComparisonJob, FixJob
from modelblame.data.cells.values import plain
from modelblame.errors import InputError


def about_traffic(traffic: Any, complaint: Any) -> dict[str, Any]:
    """The fields of a fix or a diagnosis that ask about traffic, where they are given."""
    if not (traffic is None or isinstance(traffic, Mapping)):
        raise InputError(
            'traffic chooses among the rows that the service has, as in {"where": ...}. '
            "Send the rows themselves with send_traffic.",
            "traffic",
        )
    given = {"traffic": traffic, "complaint": complaint}
    return {
        n: to_jsonable_python(own, fallback=plain) for n, own in given.items() if own is not None
    }


class FixCalls(BugCalls):
    def fix(
        self,
        model_id: str,
        bugs: Any = None,
        labels: Any = None,
        *,
        label_column: str | None = None,
        id_column: str | None = None,
        outputs: Any = None,
        spans: Any = None,
        traffic: Mapping[str, Any] | None = None,
        complaint: Mapping[str, Any] | None = None,
        wait: bool = True,
        **options: Any,
    ) -> FixJob:
        """Rank the training rows that are responsible for `bugs`.

        `bugs` is a data frame or a file with a label column (by default named as at registration),
        rows whose `labels` come apart, or a list of `{"id", "features", "label"}`. Left out, it
        is the model's open bugs. `options` are the other fields of `POST /v1/fixes`. With
        `since`, an earlier version's id, the bugs left out are those that are new.

        A language model's bug has an `output`, and a `label` or a `span`. Given apart, `bugs` are
        the prompts, `outputs` what the model said, and `spans` the wrong words in that.

        In place of bugs, `traffic={"where": ...}` takes the wrong ones of some served rows, or
        `complaint={"where": ..., "expected": 0.2, "class": ...}` says what their mean should be.
        """
        options |= about_traffic(traffic, complaint)
        model_id, bugs, labels = self._with_words(model_id, bugs, labels, outputs, spans)
        body = plain(options | self._with_bugs(model_id, bugs, labels, label_column, id_column))
        return self._transport.job(FixJob, "POST", path_of("fixes"), wait, json=body)

    def get_fix(self, fix_id: str, *, wait: bool = False) -> FixJob:
        """A fix as it stands."""
        return self._transport.job(FixJob, "GET", path_of("fixes", fix_id), wait)

    def fixes(self, model_id: str | None = None) -> list[FixJob]:
        """Newest first."""
        return list(self._transport.items(FixJob, path_of("fixes"), model_id=model_id))

    def compare(self, model_id: str, *, wait: bool = True, **options: Any) -> ComparisonJob:
        """Compare the methods by retraining. `options` are the fields of `POST /v1/comparisons`."""
        body = plain({"model_id": model_id, **options})
        return self._transport.job(ComparisonJob, "POST", path_of("comparisons"), wait, json=body)

    def get_comparison(self, comparison_id: str, *, wait: bool = False) -> ComparisonJob:
        """A comparison as it stands."""
        return self._transport.job(
            ComparisonJob, "GET", path_of("comparisons", comparison_id), wait
        )
