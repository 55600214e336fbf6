"""Decisions that carry to later versions, and a version's fresh holdout."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("reviews", "repairs"):
        op.add_column(
            table, sa.Column("carried", sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.add_column("repairs", sa.Column("spared", sa.LargeBinary(), nullable=True))
    op.add_column("models", sa.Column("holdout", sa.JSON(none_as_null=True), nullable=True))
