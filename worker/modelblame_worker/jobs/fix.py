"""The fix job."""

from modelblame.bugs import bind_bugs
from modelblame.fixing import ask, propose, report
from modelblame.refit.verification import verified_fix
from modelblame.results import FixResult
from modelblame_service import fixes
from modelblame_worker.indexes import open_index
from modelblame_worker.retraining import StoredRetrainer
from modelblame_worker.running import Running
from modelblame_worker.tables import load_holdout


def run(job: Running) -> FixResult:
    request, index = fixes.FixRequest.model_validate(job.request), open_index(job)
    rows, labels = [bug.features for bug in request.bugs], [bug.label for bug in request.bugs]
    bugs, warnings = bind_bugs(index, rows, labels, fixes.bug_ids(request.bugs))
    warnings += fixes.ignored(request.bugs)
    question = ask(index, bugs, request.options)
    if request.verify == "none":
        return report(question, *propose(question), warnings)
    retrainer, holdout = StoredRetrainer(job, index), load_holdout(job, index)
    return verified_fix(question, retrainer, holdout, warnings, job.progress, job.publish)
