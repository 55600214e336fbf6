"""Counts of bugs, their searchable text, and indexes, so that no page need read a whole list."""

import json

import sqlalchemy as sa
from alembic import op

from modelblame_service.store.search import searchable_text

revision = "0004"
down_revision = "0003"

_STATUSES = {
    "closed": "closed",
    **{name: f"NOT closed AND finding = '{name}'" for name in ("open", "fixed", "unusable")},
}
_INDEXES = {
    "ix_bugs_name": ("bugs", ["name", "key"]),
    "ix_verdicts_model_key": ("verdicts", ["model_key", "closed", "finding", "bug_key"]),
    "ix_reviews_model_key": ("reviews", ["model_key", "key"]),
    "ix_reviews_standing": ("reviews", ["model_key", "undone_at", "row"]),
    "ix_reviews_training_id": ("reviews", ["model_key", "training_id", "key"]),
    "ix_reviews_reviewer": ("reviews", ["model_key", "reviewer", "key"]),
    "ix_jobs_kind": ("jobs", ["model_key", "kind", "key"]),
    "ix_models_parent": ("models", ["parent"]),
}
_REMOVE = sa.column("remove", sa.Boolean)
_LABEL, _OLD = sa.column("label", sa.Text), sa.column("old_label", sa.Text)
_KINDS = {
    "kept": ~_REMOVE & (_LABEL == _OLD),
    "relabelled": _LABEL != _OLD,
    "removed": _REMOVE.is_(sa.true()),
    "undone": sa.column("undone_at").is_not(None),
}
_ADD = "INSERT INTO bug_search (rowid, text) VALUES (new.key, new.text);"
_DROP = "INSERT INTO bug_search (bug_search, rowid, text) VALUES ('delete', old.key, old.text);"
_TRIGRAMS = (
    "CREATE VIRTUAL TABLE bug_search USING fts5(text, content = bugs, content_rowid = key, "
    "tokenize = 'trigram case_sensitive 1')",
    "INSERT INTO bug_search (bug_search) VALUES ('rebuild')",
    f"CREATE TRIGGER bug_added AFTER INSERT ON bugs BEGIN {_ADD} END",
    f"CREATE TRIGGER bug_deleted AFTER DELETE ON bugs BEGIN {_DROP} END",
    f"CREATE TRIGGER bug_changed AFTER UPDATE OF text ON bugs BEGIN {_DROP} {_ADD} END",
)


def upgrade() -> None:
    _count()
    _add_text()
    for name, (table, columns) in _INDEXES.items():
        op.create_index(name, table, columns)
    for kind, rows in _KINDS.items():
        name, columns = f"ix_reviews_{kind}", ["model_key", "key"]
        op.create_index(name, "reviews", columns, sqlite_where=rows, postgresql_where=rows)
    for statement in _TRIGRAMS if op.get_bind().dialect.name == "sqlite" else ():
        op.execute(statement)


def _count() -> None:
    for status, condition in _STATUSES.items():
        column = sa.Column(f"{status}_bugs", sa.Integer(), nullable=False, server_default="0")
        op.add_column("models", column)
        op.execute(
            f"UPDATE models SET {status}_bugs = "
            f"(SELECT count(*) FROM verdicts WHERE model_key = models.key AND {condition})"
        )
    op.create_table(
        "bug_totals",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_bug_totals"),
        sa.UniqueConstraint("name", name="uq_bug_totals_name"),
    )
    op.execute(
        "INSERT INTO bug_totals (name, total, created_at) "
        "SELECT name, count(*), min(created_at) FROM bugs GROUP BY name"
    )


def _add_text() -> None:
    op.add_column("bugs", sa.Column("text", sa.Text(), nullable=False, server_default=""))
    bugs = sa.table("bugs", *map(sa.column, ("key", "id", "label", "text")))
    features, connection, last = sa.column("features", sa.JSON), op.get_bind(), -1
    some = sa.select(bugs.c.key, bugs.c.id, bugs.c.label, features).order_by(bugs.c.key).limit(500)
    update = bugs.update().where(bugs.c.key == sa.bindparam("own"))
    while batch := connection.execute(some.where(bugs.c.key > last)).all():
        texts = [
            {"own": key, "text": searchable_text(name, json.loads(label), values)}
            for key, name, label, values in batch
        ]
        connection.execute(update, texts)
        last = batch[-1].key
