"""Each version's count of the bugs that are not open for it."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column(
        "models", sa.Column("settled_bugs", sa.Integer(), nullable=False, server_default="0")
    )
    op.execute(
        "UPDATE models SET settled_bugs = (SELECT count(*) FROM verdicts "
        "WHERE model_key = models.key AND (closed OR finding <> 'open'))"
    )
