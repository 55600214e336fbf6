"""The migrations and the search for bugs, on a PostgreSQL database that holds rows."""

from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, insert, select

from modelblame_service.domain.bugs import verdicts
from modelblame_service.store.database import Database
from modelblame_service.store.search import Term, holding
from modelblame_service.store.tables import (
    BugRecord,
    JobRecord,
    ModelRecord,
    Record,
    VerdictRecord,
)
from tests.integrations import stores
from tests.support.office import Office
from tests.support.searches import FOUND, found_by_each_search, store_people
from tests.support.tickets import ticket_model, tickets

# Each version's finding on five bugs, and whether it has closed them. The last is unchecked.
VERDICTS = {
    1: [("open", False), ("open", True), ("fixed", False), (None, True)],
    2: [("unusable", False), (None, False)],
    3: [],
}


def as_first_released(database):
    config = Config()
    config.set_main_option("script_location", "modelblame_service.store:migrations")
    with database.writing() as session:
        config.attributes["connection"] = connection = session.connection()
        command.upgrade(config, "0001")
        (old := MetaData()).reflect(connection)

        def add(record, **values):
            table = old.tables[record.__tablename__]
            connection.execute(insert(table).values(created_at="2026-01-01", **values))

        for key in range(5):
            add(BugRecord, key=key, name="m", id=str(key), features={}, label="1", reporter="r")
        for key, own in VERDICTS.items():
            model = {"name": "m", "folder": "", "fields": {}, "job_id": f"j{key}", "deleted": False}
            add(ModelRecord, key=key, version=key, **model)
            job = {"kind": "model", "queue": "slow", "request": {}, "about": {}, "progress": 1}
            job |= {"attempt": 1, "failures": 0, "due_at": "2026-01-01", "just_ended": False}
            add(JobRecord, id=f"j{key}", model_key=key, status="succeeded", **job)
            for bug, (finding, closed) in enumerate(own):
                add(VerdictRecord, model_key=key, bug_key=bug, finding=finding, closed=closed)


def test_an_upgrade_builds_the_schema_and_counts_the_open_bugs(tmp_path):
    with stores.postgresql(tmp_path) as url:
        as_first_released(database := Database(url))
        database.migrate()
        with database.writing() as session:
            context = MigrationContext.configure(session.connection())
            assert compare_metadata(context, Record.metadata) == []
            assert verdicts.open_counts(session) == {"m:1": 2, "m:2": 4, "m:3": 5}
            with verdicts.changing(session, [0]):
                session.delete(session.scalar(select(BugRecord).filter_by(key=0)))
            verdicts.add_to_total(session, "m", -1)
        with database.reading() as session:
            assert verdicts.open_counts(session) == {"m:1": 1, "m:2": 4, "m:3": 4}
            found = select(BugRecord.id).where(holding(session, Term("3", "id")))
            assert session.scalars(found).all() == ["3"]
        database.disconnect()


def test_searches_find_the_same_bugs_as_on_sqlite(tmp_path):
    with stores.postgresql(tmp_path) as url:
        office = Office(tmp_path / "data", database_url=url)
        model = store_people(office.backend, office.submit(ticket_model(), tickets()), "late")
        assert found_by_each_search(office.backend, model) == FOUND
        office.backend.database.disconnect()
