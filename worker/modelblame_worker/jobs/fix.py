"""The fix job."""

from typing import Any

from pydantic import TypeAdapter

from modelblame.bugs import bind_bugs
from modelblame.fixing import answer, ask
from modelblame.results import FixResult
from modelblame_service import fixes
from modelblame_worker.indexes import open_index
from modelblame_worker.running import Running

_RESULT = TypeAdapter(FixResult)


def run(job: Running) -> dict[str, Any]:
    request = fixes.FixRequest.model_validate(job.request)
    index = open_index(job)
    rows, labels = [bug.features for bug in request.bugs], [bug.label for bug in request.bugs]
    bugs, warnings = bind_bugs(index, rows, labels, fixes.bug_ids(request.bugs))
    result = answer(ask(index, bugs, request.options), [*warnings, *fixes.ignored(request.bugs)])
    return dict(_RESULT.dump_python(result, mode="json"))
