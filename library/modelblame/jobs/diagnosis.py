"""A diagnosis from start to end."""

from dataclasses import replace

from modelblame.contract.diagnoses import DiagnosisOptions, DiagnosisResult
from modelblame.contract.progress import Progress, silent
from modelblame.diagnosis import causes
from modelblame.jobs.registered import RegisteredModel
from modelblame.jobs.traffic import in_terms_of_traffic
from modelblame.since.advice import no_blame, on_corrections
from modelblame.since.corrections import find_corrections
from modelblame.since.question import Question


def diagnose(
    model: RegisteredModel,
    question: Question,
    options: DiagnosisOptions,
    progress: Progress = silent,
) -> DiagnosisResult:
    versions, complaint = question.since, question.complaint
    model = model.judged_as_in(versions)
    # Traffic may show a fault in serving, which needs no new bug and no changed row.
    if (
        versions is not None
        and question.traffic is None
        and (complaint is None or not versions.difference.changed.any())
    ):
        advice = no_blame(versions.diff, complaint is not None)
        warnings = [*model.index.header.warnings, *question.warnings]
        rows = 0 if complaint is None else len(complaint.rows)
        return DiagnosisResult(
            [], rows, 0, warnings, diff=versions.diff, advice=advice, unexplained=1.0
        )
    changes, warnings = None, list(question.warnings)
    if versions is not None:
        corrected = find_corrections(versions)
        changes = versions.kinds * ~corrected
        warnings += on_corrections(corrected)
    result = causes.diagnose(
        model.examiner,
        model.retrainer,
        complaint,
        options,
        warnings,
        progress,
        changes,
        question.traffic,
    )
    result = in_terms_of_traffic(result, model, question)
    return result if versions is None else replace(result, diff=versions.diff)
