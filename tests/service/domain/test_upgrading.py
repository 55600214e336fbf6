"""Repairs in the form that a release stored them."""

import pandas as pd
from sklearn.linear_model import LinearRegression
from sqlalchemy import null, update

from modelblame_service.domain.decisions.upgrading import upgrade_repairs
from modelblame_service.store.tables import RepairRecord
from tests.support.office import Office

TABLE = pd.DataFrame({"x": range(12), "feed": list("AF") * 6, "label": [0.5, 2.0, 1.0] * 4})


def test_a_stored_repair_takes_over_the_rows_of_an_earlier_one_that_is_undone(tmp_path):
    office = Office(tmp_path)
    model_id = office.register(LinearRegression().fit(TABLE[["x"]], TABLE.label), TABLE)
    earlier = office.repair(model_id, where={"x": {"max": 3}}, remove=True)
    later = office.repair(model_id, where={"feed": "F"}, remove=True)
    with office.backend.database.writing() as session:
        session.execute(update(RepairRecord).values(copies=null()))
        session.execute(update(RepairRecord).filter_by(id=later.id).values(positions=[5, 7, 9, 11]))

    upgrade_repairs(office.backend)
    assert list(office.corrected(model_id).x) == [4, 6, 8, 10]
    office.undo(model_id, earlier)
    assert list(office.corrected(model_id).x) == [0, 2, 4, 6, 8, 10]
