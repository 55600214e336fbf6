"""Who did what, beginning with the decisions that are stored already; and who has which rows."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

# A later version holds copies of the earlier ones' decisions. A decision was made on the version
# that it names, and was undone on that one or on a version that it was carried to.
_VERSION = "m.name || ':' || CAST(m.version AS VARCHAR)"
_MADE_AND_UNDONE = f"""
    SELECT d.created_at AS created_at, d.key AS place, m.name AS name, {_VERSION} AS model_id,
        d.reviewer AS person, 'decided' AS action, '{{kind}}' AS kind, d.id AS subject_id
    FROM {{kind}}s d JOIN models m ON m.key = d.model_key
    WHERE d.model_id = {_VERSION}
    UNION ALL
    SELECT d.undone_at, d.key, m.name, {_VERSION}, d.undone_by, 'undid', '{{kind}}', d.id
    FROM {{kind}}s d JOIN models m ON m.key = d.model_key
    WHERE d.undone_by IS NOT NULL AND (d.carried OR d.model_id = {_VERSION})
"""


def upgrade() -> None:
    op.create_table(
        "events",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("model_id", sa.String(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("subject_id", sa.String(), nullable=True),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_events"),
    )
    op.create_index("ix_events_name", "events", ["name", "key"])
    op.create_index("ix_events_subject_id", "events", ["subject_id"])
    columns = "created_at, name, model_id, person, action, kind, subject_id"
    decisions = " UNION ALL ".join(_MADE_AND_UNDONE.format(kind=k) for k in ("review", "repair"))
    op.execute(
        f"INSERT INTO events ({columns}, count) "
        f"SELECT {columns}, 1 FROM ({decisions}) past ORDER BY created_at, place"
    )
    op.create_table(
        "reservations",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("model_key", sa.Integer(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("reviewer", sa.String(), nullable=False),
        sa.Column("seat", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["model_key"], ["models.key"], name="fk_reservations_model_key"),
        sa.PrimaryKeyConstraint("key", name="pk_reservations"),
        sa.UniqueConstraint("model_key", "row", name="uq_reservations_model_key"),
    )
