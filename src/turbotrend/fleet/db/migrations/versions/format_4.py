"""Format 4: why a log is out of the history, the stamps of files, and indexes for a large fleet."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    _name_removals()
    # The dashboard shows notes, and has no options.
    op.execute("UPDATE notes SET text = replace(text, 'After --learn was set to', 'After learning was set to')")
    op.create_table(
        "stamps",
        sa.Column("original", sa.String(), primary_key=True),
        sa.Column("stamp", sa.LargeBinary(), nullable=False, index=True),
    )
    op.drop_index("ix_logs_place")
    op.create_index("ix_logs_place", "logs", ["aircraft", "place", "start"])
    op.create_index("ix_logs_recorder", "logs", ["recorder", "aircraft", "place"])
    op.drop_index("ix_outcomes_import_id")
    op.create_index("ix_outcomes_import", "outcomes", ["import_id", "outcome"])


def _name_removals() -> None:
    """Until now only the wording told."""
    op.add_column("logs", sa.Column("removal", sa.String(20), nullable=True))
    op.execute(
        """UPDATE logs SET removal = CASE WHEN removed GLOB 'by *' THEN 'by_a_person'
           WHEN removed GLOB '*: its files were lost' THEN 'files_lost' ELSE 'replaced' END WHERE removed IS NOT NULL"""
    )
