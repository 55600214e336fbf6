"""Random sequences of everything that a team does, against a model of what should be stored."""

import io
import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.support.servers import Service, alive, answers, until
from tests.support.tickets import ticket_bugs, ticket_model, tickets

NAME, STEPS = "played", 40


@dataclass
class Version:
    table: pd.DataFrame
    #: By id, those that stand: a review's row and its label or None, and a repair's rows.
    reviews: dict = field(default_factory=dict)
    repairs: dict = field(default_factory=dict)
    jobs: list = field(default_factory=list)

    def corrected(self):
        table = self.table.set_index("ticket")
        for rows in self.repairs.values():
            table.loc[rows, "hours"] *= 2
        for row, label in dict(self.reviews.values()).items():
            table.loc[row, "label"] = label
        return table.dropna(subset="label").reset_index()


class Team:
    def __init__(self, service, seed):
        self.service, self.client, self.random = service, service.client, random.Random(seed)
        self.versions, self.bugs = {}, set()
        self.unrepaired = list(tickets().ticket[100:])

    def play(self):
        kinds = ["register", "report", "fix", "diagnose", "review", "repair", "undo", "refit"]
        steps = [*kinds, "review", "delete", "delete_unfinished", "kill"] * (STEPS // 12 + 1)
        self.random.shuffle(steps)
        for step in steps[:STEPS]:
            if not self.versions:
                self.register()
            model_id = self.random.choice(sorted(self.versions))
            getattr(self, step)(model_id, self.versions[model_id])

    def start_registration(self):
        fields = {"name": NAME, "id_column": "ticket", "carry_reviews": "false"}
        return self.service.post_model(
            ticket_model(), tickets(), 0, tickets(60, 2), **fields
        ).json()["id"]

    def register(self, *_):
        self.versions[self.client.model(self.start_registration(), wait=True).id] = Version(
            tickets()
        )

    def report(self, model_id, _):
        bugs = self.random.sample(ticket_bugs(20), 3)
        self.bugs |= set(self.client.report_bugs(model_id, bugs).bug_ids)

    def fix(self, model_id, version):
        version.jobs.append(self.service.post_fix(model_id, ticket_bugs(), 0).headers["Location"])

    def diagnose(self, model_id, version):
        asked = {"model_id": model_id, "bugs": ticket_bugs()}
        version.jobs.append(self.service.post("/v1/diagnoses", asked, 0).headers["Location"])

    def review(self, model_id, version):
        row = self.random.choice(list(version.table.ticket[:6]))
        if (label := self.random.choice(["late", "solved", None])) is None:
            [made] = self.client.remove_rows(model_id, [row])
        else:
            [made] = self.client.review(model_id, {row: label})
        version.reviews[made.id] = row, label

    def repair(self, model_id, version):
        rows = [self.unrepaired.pop() for _ in range(5)]
        made = self.client.repair(model_id, where={"ticket": rows}, scale={"hours": 2})
        version.repairs[made.id] = rows

    def undo(self, model_id, version):
        kinds = (
            (version.reviews, self.client.undo_review),
            (version.repairs, self.client.undo_repair),
        )
        for standing, undo in kinds:
            if standing:
                del standing[chosen := self.random.choice(list(standing))]
                undo(model_id, chosen)

    def refit(self, model_id, version, meanwhile=lambda: None):
        job = self.client.refit(model_id, wait=False)
        meanwhile()
        self.versions[self.client.model(job.id, wait=True).id] = Version(version.corrected())

    def kill(self, model_id, version):
        def meanwhile():
            title = self.random.choice(["modelblame_worker", " api ", "redis"])
            for process in (victims := self.service.children(title)):
                process.kill()
            until(lambda: not any(map(alive, victims)) and answers(f"{self.service.url}/readyz"))

        self.refit(model_id, version, meanwhile)
        self.finish_jobs()  # A job that meets three kills is failed, as their cause.

    def delete(self, model_id, _):
        self.client.delete("models", model_id)
        del self.versions[model_id]
        if not self.versions:
            self.bugs.clear()

    def delete_unfinished(self, *_):
        model_id = self.start_registration()
        until(lambda: self.client.model(model_id).status != "queued")
        self.client.delete("models", model_id)

    def finish_jobs(self):
        for path in (path for version in self.versions.values() for path in version.jobs):
            assert until(lambda path=path: self.service.get(path, 20)["finished_at"], 300)
            assert self.service.get(path)["status"] == "succeeded"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_store_the_exports_and_the_disk_agree_with_what_was_done(tmp_path, seed):
    with Service(tmp_path / "data", lease_seconds=5) as service:
        (team := Team(service, seed)).play()
        team.finish_jobs()
        assert {model.id for model in service.client.models()} == set(team.versions)
        for model_id, version in team.versions.items():
            path = f"/v1/models/{model_id}/training-data?format=parquet&corrected=true"
            exported = pd.read_parquet(io.BytesIO(service.http.get(path).content))
            assert_frame_equal(exported, version.corrected(), check_dtype=False)
            assert {bug.id for bug in service.client.bugs(model_id)} == team.bugs
            for made, expected in [
                (service.client.reviews(model_id), version.reviews),
                (service.client.repairs(model_id), version.repairs),
            ]:
                own = {each.id for each in made if each.model_id == model_id and not each.undone_at}
                assert own == set(expected)
        with closing(sqlite3.connect(service.folder / "modelblame.db")) as database:
            kept = {
                name for (name,) in database.execute("SELECT folder FROM models WHERE NOT deleted")
            }
            query = "SELECT folder FROM models WHERE kept_signature IS NOT NULL"
            decided = {name for (name,) in database.execute(query)}
        assert len(kept) == len(team.versions)
        artifacts = service.folder / "artifacts"
        until(lambda: {path.name for path in artifacts.iterdir()} == kept | decided)
        for name in decided:
            assert [path.name for path in (artifacts / name).iterdir()] == ["decided.parquet"]
