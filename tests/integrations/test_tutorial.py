"""The tutorial's blocks, as a notebook in a real kernel."""

import nbformat
from nbclient import NotebookClient

from tests.support.documented import blocks
from tests.support.servers import Service

CHECKS = """
assert sum(truth[int(row.training_id)] != row.label for row in fix.ranking) >= 5
assert diagnosis.causes[0].proven and diagnosis.causes[0].where["annotator"] == "C"
before, after = (own.score(holdout[pixels], holdout.target) for own in (model, repaired))
assert after > before
assert carried.counts.applied >= 30 and not carried.counts.stale + carried.counts.absent
assert sum(row.row["annotator"] == "D" and row.label == 7 for row in changed.ranking) >= 8
later = client.register(next_model, next_table.reset_index(), **fields)
assert later.result.carried.applied >= 30
"""
SLOW_WORK = """
import time
Debugger(
    model, table[pixels], table.target, retrain=lambda X, y, w: time.sleep(0.6) or model
).fix(bugs[pixels], bugs.target, verify="refit")
"""


def test_the_tutorial_ends_with_a_better_model_and_next_weeks_fault(tmp_path):
    sources = [*blocks("tutorial", "python"), CHECKS, SLOW_WORK]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    with Service(tmp_path / "data", 1) as service:
        NotebookClient(notebook, timeout=300).execute(env=service.env, cwd=tmp_path)

    shown = [own.data for cell in notebook.cells for own in cell.outputs if "data" in own]
    assert max(len(own["text/plain"]) for own in shown[:4]) < 250
    fix, diagnosis, outcome, changed, refit, _ = (o["text/html"] for o in shown if "text/html" in o)
    assert "<th>suggested_label</th>" in fix
    assert "annotator is C" in diagnosis
    assert "The new model is better." in outcome
    assert "The new model is better." in refit
    assert "rows added: 347" in changed
    assert any("control" in own.get("text", "") for own in notebook.cells[-1].outputs)
