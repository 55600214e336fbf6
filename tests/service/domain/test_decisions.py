"""Which decisions stand, after undos, refits and deletions."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from modelblame import InputError
from modelblame_service.domain.decisions import repairs, reviews
from modelblame_service.domain.decisions.corrections import corrections
from modelblame_service.domain.decisions.deletion import delete_version
from modelblame_service.domain.versions import models
from modelblame_service.problems import Conflict
from tests.support.office import Office

TABLE = pd.DataFrame(
    {
        "id": [f"r{number}" for number in range(30)],
        "a": np.arange(30) + 0.5,
        "feed": list("FGH") * 10,
        "day": [1, 2] * 15,
        "label": ["low"] * 14 + ["high"] * 14 + ["rare"] * 2,
    }
)
MODEL = LogisticRegression(max_iter=500).fit(TABLE[["a"]], TABLE.label)
F = {"feed": "F"}


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


@pytest.fixture
def register(office):
    return lambda table=TABLE: office.register(MODEL, table, id_column="id")


def test_undoing_a_repair_hands_its_rows_to_a_later_one(office, register):
    model_id = register()
    first = office.repair(model_id, where=F | {"day": 1}, remove=True)
    assert office.repair(model_id, where=F, remove=True).rows == 5
    office.undo(model_id, first)
    [second] = repairs.standing(office.backend, models.get(office.backend, model_id).model)
    assert second.rows == 10
    for version in (model_id, register()):
        assert "F" not in set(office.corrected(version).feed)


def test_an_undo_on_a_later_version_brings_back_the_review_before(office, register):
    first = register()
    office.review(first, "r0", "high")
    mistake = office.review(first, "r0", "rare")
    office.undo(second := register(), mistake)
    assert [office.corrected(own).label[0] for own in (second, register())] == ["high", "high"]


def test_deleting_a_version_does_not_bring_back_what_was_undone_on_it(office, register):
    mistake = office.repair(first := register(), where=F, scale={"a": 100})
    register()
    office.undo(first, mistake)
    delete_version(office.backend, first, "ana")
    assert_frame_equal(office.corrected(register()), TABLE)


def test_a_queued_version_gets_the_decisions_of_one_that_is_deleted_meanwhile(office, register):
    office.repair(first := register(), where=F, remove=True)
    office.review(first, "r1", "high")
    expected, queued = office.corrected(first), office.submit(MODEL, TABLE, id_column="id")
    delete_version(office.backend, first, "ana")
    assert_frame_equal(office.corrected(office.run(queued)), expected)


def test_a_deleted_version_keeps_only_its_decided_rows_and_only_while_its_name_lasts(
    office, register, tmp_path
):
    first, second = register(), register()
    folder = tmp_path / "artifacts" / models.get(office.backend, first).model.folder
    office.review(first, "r1", "high")
    delete_version(office.backend, first, "ana")
    [kept] = folder.iterdir()
    assert pd.read_parquet(kept).id.tolist() == ["r1"]
    third = register()
    assert office.corrected(third).label[1] == "high"
    for model_id in (second, third):
        delete_version(office.backend, model_id, "ana")
    assert list(folder.parent.iterdir()) == []
    assert_frame_equal(office.corrected(register()), TABLE)


def test_a_label_for_a_removed_row_keeps_the_row(office, register):
    office.repair(model_id := register(), where=F, remove=True, reviewer="ben")
    office.review(model_id, "r3", "high")
    assert office.corrected(model_id).query("feed == 'F'").label.tolist() == ["high"]
    registration = models.get(office.backend, model_id)
    edits = corrections(office.backend, registration).set_index("training_id")
    assert edits.loc["r3", ["action", "reviewer"]].tolist() == ["relabel", "ana"]
    assert edits.drop(index="r3").reviewer.tolist() == ["ben"] * 9
    with office.backend.database.reading() as session:
        signature = office.result(model_id).signature
        removed = repairs.removed_among(session, registration.model, signature, [0, 1, 3])
    assert removed.tolist() == [True, False, False]


def test_neither_a_review_nor_an_undo_may_empty_a_class(office, register):
    office.review(model_id := register(), "r28", "high")
    with pytest.raises(InputError, match="class 'rare' with no rows"):
        office.review(model_id, "r29", "high")
    only = office.review(model_id, "r0", "rare")
    office.review(model_id, "r29", "high")
    with pytest.raises(InputError, match="class 'rare' with no rows"):
        office.undo(model_id, only)
    assert office.corrected(model_id).label[0] == "rare"


def test_carried_decisions_that_empty_a_class_are_named_and_can_be_undone(office, register):
    review = office.review(register(), "r28", "high")
    fewer = TABLE[:29]
    model = LogisticRegression(max_iter=500).fit(fewer[["a"]], fewer.label)
    later = office.register(model, fewer, id_column="id")
    assert any("class 'rare' with no rows" in own for own in office.result(later).warnings)
    office.review(later, "r0", "high")
    office.undo(later, review)
    assert office.result(office.refit(later)).rows == 29


def test_a_label_of_zero_is_refused_for_a_log_target(office):
    table = TABLE.assign(label=np.exp(TABLE.a / 10))
    model = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    model_id = office.register(model.fit(table[["a"]], table.label), table)
    with pytest.raises(InputError, match="above 0"):
        office.review(model_id, "0", 0.0)
    with pytest.raises(InputError, match="above 0"):
        office.repair(model_id, where=F, scale={"label": -1})


def test_without_an_id_column_rows_keep_their_ids_through_refits(office):
    model_id = office.register(MODEL, TABLE)
    for removed in ("2", "5"):
        office.review(model_id, removed, None)
        model_id = office.refit(model_id)
    with pytest.raises(InputError, match="No training row has the id '2'"):
        office.review(model_id, "2", "high")
    office.review(model_id, "7", "high")
    assert office.corrected(model_id).query("a < 14 and label == 'high'").id.tolist() == ["r7"]


def test_the_page_undoes_only_a_persons_own_decision(office, register):
    review = office.review(model_id := register(), "r0", "high", reviewer="ben")
    repair = office.repair(model_id, where=F, scale={"a": 2}, reviewer="ben")
    for undo, decision in ((reviews.undo_standing, review), (repairs.undo_own, repair)):
        with pytest.raises(Conflict, match="ben's"):
            undo(office.backend, model_id, decision.id, "ana")
        undo(office.backend, model_id, decision.id, "ben")
    assert_frame_equal(office.corrected(model_id), TABLE)
