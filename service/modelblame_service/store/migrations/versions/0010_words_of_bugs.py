"""Write each bug's searchable text again, with the names of its columns."""

import json

import sqlalchemy as sa
from alembic import op

from modelblame_service.store.search import searchable_text

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    bugs = sa.table("bugs", *map(sa.column, ("key", "id", "label", "span", "output", "text")))
    features, connection, last = sa.column("features", sa.JSON), op.get_bind(), -1
    some = sa.select(bugs.c.key, bugs.c.id, features, bugs.c.label, bugs.c.span, bugs.c.output)
    some = some.order_by(bugs.c.key).limit(500)
    update = bugs.update().where(bugs.c.key == sa.bindparam("own"))
    while batch := connection.execute(some.where(bugs.c.key > last)).all():
        texts = []
        for key, bug_id, values, *stored in batch:
            label, span, output = (json.loads(own or "null") for own in stored)
            texts.append({"own": key, "text": searchable_text(bug_id, label, values, span, output)})
        connection.execute(update, texts)
        last = batch[-1].key
