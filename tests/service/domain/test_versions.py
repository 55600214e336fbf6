"""Reviews and repairs carry to the later versions of a name."""

import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

from modelblame import ServiceError
from modelblame.contract.versions import Carried
from tests.support import datasets
from tests.support.feeds import FAULTY, FEATURES, parcels
from tests.support.servers import as_bugs

HOURS = {"where": {"feed": "F"}, "scale": {"hours_per_week": 1 / 60}}
POUNDS = {"where": {"feed": FAULTY}, "scale": {"weight": 0.5}}
TABLE = parcels(120, seed=0).assign(parcel=[f"p{n}" for n in range(120)])
OTHER = {"late": "on time", "on time": "late"}


def export(service, model_id):
    query = {"format": "parquet", "corrected": True}
    answer = service.http.get(f"/v1/models/{model_id}/training-data", params=query)
    return pd.read_parquet(io.BytesIO(answer.content))


def register(service, name, table, features=FEATURES, **fields):
    model = datasets.tabular(LogisticRegression()).fit(table[features], table.label)
    return service.client.register(model, table, name=name, label_column="label", **fields)


class Team:
    """Keeps a table of census rows and a notebook of decisions, both by hand."""

    def __init__(self, has_ids):
        self.has_ids, (people, test) = has_ids, datasets.load("adult")
        self.features = [name for name in people if name != "label"]
        people = people.drop_duplicates(self.features)[:2400]
        self.random, self.test = np.random.default_rng(0), test[:400]
        people = people.assign(
            person=[f"n{n}" for n in range(len(people))],
            feed=self.random.choice(list("ABCDEF"), len(people)),
            hours_per_week=people.hours_per_week.astype(float),
        ).set_index("person", drop=False)
        self.truth = people.label.copy()
        people["label"] = people.label.mask(self.random.random(len(people)) < 0.15, "<=50K")
        people.loc[people.feed == "F", "hours_per_week"] *= 60  # That feed sends minutes.
        self.people, self.table = people, people[:1200]
        #: By person: the label that a reviewer gave, or None for a removal.
        self.reviews, self.in_minutes = {}, set()

    def next_week(self, week):
        """Rows are added, dropped and shuffled, and a third of the corrections reach the source."""
        reviewed = [person for person in self.reviews if person in self.table.index]
        adopted = [p for p in reviewed[1::3] if self.reviews[p]]
        self.people.loc[adopted, "label"] = [self.reviews[person] for person in adopted]
        self.people.loc[reviewed[0], "age"] += 1  # No longer the row that was judged.
        del self.reviews[reviewed[0]]
        if not self.has_ids:  # It is then a new row, which no repair has met.
            self.in_minutes.discard(reviewed[0])
        if week == 3:
            self.people.loc[list(self.in_minutes), "hours_per_week"] /= 60
            self.in_minutes.clear()
        # What was dropped last week comes back.
        self.table = self.people[: 1200 + 400 * week].sample(frac=0.9, random_state=week)

    def corrected(self):
        table = self.table.copy()
        table.loc[table.index.isin(self.in_minutes), "hours_per_week"] /= 60
        labels = [self.reviews.get(person, label) for person, label in table.label.items()]
        return table.assign(label=labels).dropna(subset="label").reset_index(drop=True)


@pytest.mark.parametrize("id_column", ["person", pytest.param(None, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_four_weeks_lose_no_decision_and_misapply_none(service, name, id_column):
    team, client, counts = Team(bool(id_column)), service.client, []
    for week in range(4):
        if week:
            team.next_week(week)
        table = team.table.reset_index(drop=True)
        job = register(service, name, table, team.features, id_column=id_column)
        counts.append(job.result.carried)
        assert_frame_equal(export(service, job.id), team.corrected(), check_dtype=False)

        person_of = {person if id_column else str(n): person for n, person in table.person.items()}
        bugs = as_bugs(team.test[team.test.label == ">50K"][:30])
        offered = [row.training_id for row in client.fix(job.id, bugs).result.ranking]
        assert len(offered) == 25
        assert not {person_of[row] for row in offered} & set(team.reviews)
        client.review(job.id, {row: team.truth[person_of[row]] for row in offered[:-2]})
        client.remove_rows(job.id, offered[-2:])
        team.reviews |= {person_of[row]: team.truth[person_of[row]] for row in offered[:-2]}
        team.reviews |= {person_of[row]: None for row in offered[-2:]}
        if week in (1, 2):
            new = set(table.person[table.feed == "F"]) - team.in_minutes
            assert week == 1 or job.result.carried.left_alone == len(new)
            assert client.repair(job.id, HOURS).rows == len(new)
            team.in_minutes |= new
        if week == 2:
            refit = client.refit(job.id)
            assert_frame_equal(export(service, refit.id), team.corrected(), check_dtype=False)
    assert counts[0] == Carried()
    first = counts[1]
    assert first.applied + first.already_made + first.stale + first.absent == 25
    assert counts[3].already_made > 200


def test_a_decision_made_late_reaches_the_next_version_and_an_undone_one_does_not(service, name):
    client, labels = service.client, TABLE.set_index("parcel").label.map(OTHER)
    first = register(service, name, TABLE, id_column="parcel").id
    kept, undone, regretted = client.review(first, labels[:3].to_dict())
    second = register(service, name, TABLE[::-1], id_column="parcel")
    assert second.result.carried == Carried(applied=3)
    assert [(r.id, r.model_id, r.carried) for r in client.reviews(second.id)][-1] == (
        kept.id,
        first,
        True,
    )
    client.undo_review(second.id, undone.id)
    client.undo_review(first, regretted.id)
    client.review(first, labels[3:5].to_dict())
    client.review(second.id, {"p4": OTHER[labels["p4"]]})
    fresh = register(service, name, TABLE, id_column="parcel", carry_reviews=False)
    assert (fresh.result.carried, client.reviews(fresh.id)) == (None, [])
    last = register(service, name, TABLE, id_column="parcel").id
    assert TABLE.parcel[export(service, last).label != TABLE.label].tolist() == ["p0", "p3"]
    for older in (first, second.id):
        client.delete("models", older)
    assert register(service, name, TABLE).result.carried == Carried(applied=3)


@pytest.mark.parametrize("id_column", [None, pytest.param("parcel", marks=pytest.mark.slow)])
def test_decisions_made_on_a_refit_carry_to_the_raw_table_and_to_its_own(service, name, id_column):
    client, faulty = service.client, TABLE.index[TABLE.feed == FAULTY]
    first = register(service, name, TABLE, id_column=id_column).id
    client.repair(first, POUNDS)
    client.remove_rows(first, ["p1" if id_column else 1])
    refit = client.refit(first).id
    row = faulty[-1]
    client.review(refit, {f"p{row}" if id_column else row: OTHER[TABLE.label[row]]})
    mended = export(service, refit)
    raw = register(service, name, TABLE, id_column=id_column)
    assert raw.result.carried == Carried(applied=len(faulty) + 2)
    assert_frame_equal(export(service, raw.id), mended)
    own = register(service, name, mended, id_column=id_column)
    assert own.result.carried == Carried(already_made=len(faulty) + 2)
    assert_frame_equal(export(service, own.id), mended)
    with pytest.raises(ServiceError, match="already done"):
        client.repair(own.id, POUNDS)
    corrections = service.http.get(f"/v1/models/{raw.id}/corrections").text
    assert len(corrections.splitlines()) == len(faulty) + 3
