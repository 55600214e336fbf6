"""What decisions need to outlast a deletion, a refit or an undo; and who has sent which bug."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("models", sa.Column("limits", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("models", sa.Column("row_ids", sa.LargeBinary(), nullable=True))
    op.add_column("models", sa.Column("kept_rows", sa.LargeBinary(), nullable=True))
    op.add_column("models", sa.Column("kept_signature", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("repairs", sa.Column("copies", sa.LargeBinary(), nullable=True))
    op.add_column("repairs", sa.Column("targets", sa.LargeBinary(), nullable=True))
    op.create_table(
        "bug_reports",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("reporter", sa.String(), nullable=False),
        sa.Column("sent_id", sa.String(), nullable=False),
        sa.Column("bug_key", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["bug_key"], ["bugs.key"], name="fk_bug_reports_bug_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name="pk_bug_reports"),
        sa.UniqueConstraint("name", "reporter", "sent_id", name="uq_bug_reports_name"),
    )
    op.create_index("ix_bug_reports_bug_key", "bug_reports", ["bug_key"])
    op.execute(
        "INSERT INTO bug_reports (created_at, name, reporter, sent_id, bug_key) "
        "SELECT created_at, name, reporter, id, key FROM bugs "
        "WHERE reporter IN (SELECT name FROM tokens WHERE role = 'reporter')"
    )
