"""Which of a model's several outputs a review is about."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("reviews", sa.Column("output", sa.String(), nullable=True))
