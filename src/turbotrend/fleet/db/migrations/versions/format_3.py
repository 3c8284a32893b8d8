"""Format 3. Each function adds the tables and columns of one subject."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    _remember_imports()


def _remember_imports() -> None:
    """Recorders, the outcomes of imports, and the former names of aircraft."""
    op.add_column("aircraft", sa.Column("former_names", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("logs", sa.Column("recorder", sa.String(), nullable=True))
    op.create_table(
        "recorders",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.String(), nullable=False, unique=True),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("changed", sa.DateTime(), nullable=True),
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("raised", sa.JSON(), nullable=False),
    )
    op.create_table(
        "outcomes",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("import_id", sa.Integer(), sa.ForeignKey("imports.id"), nullable=False, index=True),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("aircraft", sa.String(), nullable=True),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("notes", sa.JSON(), nullable=False),
    )
