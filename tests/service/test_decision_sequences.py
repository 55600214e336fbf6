"""Reviews, repairs, undos, versions, refits and deletions in any order, against a simple model.

The model is plain Python, works row by row, and forgets nothing when a version is deleted.
"""

import itertools
from dataclasses import dataclass, field, replace

import pandas as pd
import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from sklearn.linear_model import LogisticRegression

from modelblame import InputError
from modelblame_service.domain.decisions.deletion import delete_version
from tests.support.office import Office

SWAPPED = {"x": "y", "y": "x"}
RECODED = {1.5: 1.75, 4.5: 4.75, 20.0: 21.0}
ACTIONS = [
    {"remove": True},
    {"deduplicate": True},
    {"scale": {"size": 2.0}},
    {"scale": {"size": 2.01}},
    {"add": {"size": 0.125}},
    {"recode": {"size": [{"value": old, "new_value": new} for old, new in RECODED.items()]}},
    {"relabel": [{"label": old, "new_label": new} for old, new in SWAPPED.items()]},
]
WRITES = {"scale": "size", "add": "size", "recode": "size", "relabel": "label"}
#: The last four rows are two pairs of copies. The class z is rare, so decisions can empty it.
TABLE = pd.DataFrame(
    {
        "who": [f"r{number}" for number in range(14)],
        "size": [*(1.5 + number for number in range(10)), 20.0, 20.0, 30.0, 30.0],
        "depth": [*range(10), 10, 10, 11, 11],
        "feed": list("FGHFGHFGHFFGFF"),
        "day": [1, 2] * 7,
        "label": list("xyxyzxyzxyxxyy"),
    }
)
FEATURES = ["size", "depth"]


@dataclass(eq=False)
class Decision:
    rows: set
    #: A repair's action. A review has none, and a review without a label removes its row.
    action: dict | None = None
    label: str | None = None
    #: The decisions that stood where it was made.
    seen: list = field(default_factory=list)
    #: Rows that it cannot follow to another table, as it judged a label that only a refit had.
    tied: set = field(default_factory=set)
    stored: object = None

    @property
    def column(self):
        return WRITES.get(next(iter(self.action or [None])))

    def new_size(self, size):
        if "recode" in self.action:
            return RECODED[size]
        [(kind, numbers)] = self.action.items()
        return size * numbers["size"] if kind == "scale" else size + numbers["size"]


@dataclass
class Version:
    #: By `who`, in the table's order.
    rows: dict
    ids: dict
    pending: list
    #: What a refit was trained with.
    made: list = field(default_factory=list)
    #: Of a version that inherits: the rows that each repair may not touch.
    spared: dict = field(default_factory=dict)

    def corrected(self):
        rows, standing = (
            {who: dict(row) for who, row in self.rows.items()},
            self.made + self.pending,
        )
        reviews = {who: own.label for own in standing if not own.action for who in own.rows}
        for who, row in rows.items():
            covering = [own for own in standing if own.action and self.covers(own, who)]
            first = {own.column: own for own in reversed(covering)}
            if first.get("size") in self.pending:
                row["size"] = first["size"].new_size(row["size"])
            if first.get("label") in self.pending:
                row["label"] = SWAPPED[row["label"]]
            row["label"] = reviews.get(who) or row["label"]
        for who in list(rows):
            if who in reviews and reviews[who] is None:
                del rows[who]
        for kind in ("remove", "deduplicate"):
            for repair in (own for own in self.pending if kind in (own.action or {})):
                for who in reversed(list(rows)):
                    has_copy = any(self.are_copies(who, other) for other in rows)
                    is_open = self.covers(repair, who) and who not in reviews
                    if is_open and (kind == "remove" or has_copy):
                        del rows[who]
        return rows

    def covers(self, repair, who):
        return who in repair.rows and who not in self.spared.get(repair, ())

    def are_copies(self, who, other):
        one, two = ([self.rows[own][n] for n in (*FEATURES, "label")] for own in (who, other))
        return who != other and one == two

    def is_trainable(self):
        return {row["label"] for row in self.corrected().values()} == set("xyz")


picks = st.integers(0, 999)


def pick(items, number):
    return list(items)[-1 - number % len(items)]


class Team(RuleBasedStateMachine):
    names = itertools.count()

    def __init__(self, office, id_column):
        super().__init__()
        self.office, self.id_column, self.name = office, id_column, f"m{next(self.names)}"
        self.versions, self.living, self.waiting = {}, [], []
        self.register(lacking=set(), backwards=False, wait=False)

    @rule(
        lacking=st.sets(st.sampled_from([0, 1, 3, 6])), backwards=st.booleans(), wait=st.booleans()
    )
    def register(self, lacking, backwards, wait):
        """With `wait`, the job stays queued until the next registration, or a deletion."""
        table = TABLE.drop(index=list(lacking))[:: -1 if backwards else 1].reset_index(drop=True)
        model = LogisticRegression().fit(table[FEATURES], table.label)
        model_id = self.office.submit(model, table, self.name, id_column=self.id_column)
        self.finish_waiting()
        self.waiting.append((model_id, table))
        if not wait:
            self.finish_waiting()

    def finish_waiting(self):
        for model_id, table in self.waiting:
            self.office.run(model_id)
            rows = {row["who"]: row for row in table.to_dict("records")}
            ids = {who: who if self.id_column else str(place) for place, who in enumerate(rows)}
            number, pending = int(model_id.split(":")[1]), []
            for own in (own for made_on, own in self.living if made_on < number):
                rivals = [
                    place
                    for place, other in enumerate(pending)
                    if own.column and other.column == own.column and other not in own.seen
                ]
                pending.insert(min(rivals, default=len(pending)), own)
            pending = [own for own in pending if own.action or own.rows <= set(rows)]
            self.versions[model_id] = Version(rows, ids, pending, [], {o: o.tied for o in pending})
        self.waiting.clear()

    def attempt(self, model_id, pending, act):
        """Returns whether it was accepted, which it must be unless it takes away a class."""
        before = self.versions[model_id]
        after = replace(before, pending=pending)
        old, new = ({row["label"] for row in own.corrected().values()} for own in (before, after))
        if old - new:
            with pytest.raises(InputError, match="That would leave"):
                act()
            return False
        act()
        self.versions[model_id] = after
        return True

    def decide(self, model_id, decision, record):
        def act():
            decision.stored = record()

        version = self.versions[model_id]
        decision.seen = version.made + version.pending
        if self.attempt(model_id, [*version.pending, decision], act):
            self.living.append((int(model_id.split(":")[1]), decision))

    @rule(which=picks, rows=st.lists(st.tuples(picks, st.sampled_from([*"xyz", None])), max_size=3))
    def review(self, which, rows):
        model_id = pick(self.versions, which)
        for number, label in rows:
            ids = self.versions[model_id].ids
            who = pick(ids, number)
            self.decide(
                model_id,
                Decision({who}, label=label),
                lambda who=who, label=label, ids=ids: self.office.review(model_id, ids[who], label),
            )

    @rule(
        which=picks,
        where=st.fixed_dictionaries(
            {}, optional={"feed": st.sampled_from("FG"), "day": st.sampled_from([1, 2])}
        ),
        action=st.sampled_from(ACTIONS),
    )
    def repair(self, which, where, action):
        version = self.versions[model_id := pick(self.versions, which)]
        rows = {who for who, row in version.rows.items() if where.items() <= row.items()}
        decision = Decision(rows, action)
        for other in version.pending + version.made:
            if decision.column and other.column == decision.column:
                rows -= version.spared.get(other, set())
        if "relabel" in action:
            rows &= {who for who, row in version.rows.items() if row["label"] in SWAPPED}
            registered = dict(zip(TABLE.who, TABLE.label, strict=True))
            reviewed = {who for own in version.made if not own.action for who in own.rows}
            decision.tied = {
                w for w in rows & reviewed if version.rows[w]["label"] != registered[w]
            }
        if "recode" in action:
            rows &= {who for who, row in version.rows.items() if row["size"] in RECODED}
        if "deduplicate" in action:
            rows &= {w for w in rows if any(version.are_copies(w, other) for other in version.rows)}

        def record():
            return self.office.repair(model_id, where=where, **action)

        if (
            replace(version, pending=[*version.pending, decision]).corrected()
            != version.corrected()
        ):
            self.decide(model_id, decision, record)
            return
        try:  # One that changes nothing now may be refused, or kept for when others are undone.
            self.decide(model_id, decision, record)
        except InputError:
            assert self.versions[model_id] is version

    @rule(which=picks, numbers=st.lists(picks, min_size=1, max_size=2))
    def undo(self, which, numbers):
        model_id = pick(self.versions, which)
        for number in numbers:
            if pending := self.versions[model_id].pending:
                chosen = pick(pending, number)
                rest = [own for own in pending if own is not chosen]
                if self.attempt(
                    model_id, rest, lambda c=chosen: self.office.undo(model_id, c.stored)
                ):
                    self.living = [own for own in self.living if own[1] is not chosen]

    @rule(which=picks)
    def refit(self, which):
        version = self.versions[model_id := pick(self.versions, which)]
        if version.is_trainable():
            rows, made = version.corrected(), version.made + version.pending
            ids = {who: version.ids[who] for who in rows}
            self.versions[self.office.refit(model_id)] = Version(
                rows, ids, [], made, version.spared
            )

    @rule(which=picks)
    def delete(self, which):
        if len(self.versions) + len(self.waiting) > 1:
            delete_version(self.office.backend, model_id := pick(self.versions, which), "ana")
            del self.versions[model_id]
            self.finish_waiting()

    @invariant()
    def every_corrected_table_is_as_the_model_says(self):
        for model_id, version in self.versions.items():
            found = self.office.corrected(model_id).to_dict("records")
            assert found == list(version.corrected().values()), model_id

    def teardown(self):
        """A last version shows what the whole record comes to."""
        self.register(lacking=set(), backwards=False, wait=False)
        self.every_corrected_table_is_as_the_model_says()


@pytest.mark.parametrize("id_column", ["who", None])
def test_the_decisions_that_stand_follow_from_the_record(tmp_path, id_column):
    office = Office(tmp_path)
    run_state_machine_as_test(
        seed(1)(lambda: Team(office, id_column)),
        settings=settings(max_examples=5, stateful_step_count=16),
    )
