"""What a language model said, and the wrong words in it."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("bugs", sa.Column("output", sa.Text(), nullable=True))
    op.add_column("bugs", sa.Column("span", sa.Text(), nullable=True))
