"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "aircraft",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("learn", sa.Integer(), nullable=True),
        sa.Column("folder", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("aircraft", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("alert", sa.LargeBinary(), nullable=False),
        sa.Column("seen_until", sa.LargeBinary(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=True),
        sa.Column("flight", sa.Integer(), nullable=True),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("left_with", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["aircraft"],
            ["aircraft.name"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_alerts_active", "alerts", ["active"])
    op.create_index("ix_alerts_aircraft", "alerts", ["aircraft"])
    op.create_index("ix_alerts_left_with", "alerts", ["left_with"])
    op.create_table(
        "baselines",
        sa.Column("aircraft", sa.String(), nullable=False),
        sa.Column("lesson", sa.String(), nullable=False),
        sa.Column("first_flight", sa.Integer(), nullable=True),
        sa.Column("learned", sa.LargeBinary(), nullable=False),
        sa.Column("joined", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["aircraft"],
            ["aircraft.name"],
        ),
        sa.PrimaryKeyConstraint("aircraft", "lesson"),
    )
    op.create_table(
        "checkpoints",
        sa.Column("aircraft", sa.String(), nullable=False),
        sa.Column("logs", sa.Integer(), nullable=False),
        sa.Column("flights", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.Column("lasting", sa.Boolean(), nullable=False),
        sa.Column("lesson", sa.String(), nullable=False),
        sa.Column("raised_in", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["aircraft"],
            ["aircraft.name"],
        ),
        sa.PrimaryKeyConstraint("aircraft", "logs"),
    )
    op.create_table(
        "engines",
        sa.Column("aircraft", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("serial", sa.String(), nullable=True),
        sa.Column("last_flight", sa.DateTime(), nullable=False),
        sa.Column("unreviewed", sa.Integer(), nullable=False),
        sa.Column("brief", sa.LargeBinary(), nullable=False),
        sa.Column("recent", sa.LargeBinary(), nullable=False),
        sa.Column("tally", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["aircraft"],
            ["aircraft.name"],
        ),
        sa.PrimaryKeyConstraint("aircraft", "position"),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(20), nullable=False),
        sa.Column("aircraft", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=True),
        sa.Column("time", sa.DateTime(), nullable=True),
        sa.Column("by", sa.String(), nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.Column("serial", sa.String(), nullable=True),
        sa.Column("learn", sa.Integer(), nullable=True),
        sa.Column("recorded", sa.DateTime(), nullable=False),
        sa.Column("undone", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["aircraft"],
            ["aircraft.name"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_events_aircraft", "events", ["aircraft"])
    op.create_table(
        "logs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("aircraft", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("start", sa.DateTime(), nullable=True),
        sa.Column("end", sa.DateTime(), nullable=True),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.Column("added", sa.DateTime(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=True),
        sa.Column("removed", sa.String(), nullable=True),
        sa.Column("original", sa.String(), nullable=False),
        sa.Column("samples", sa.String(), nullable=False),
        sa.Column("map_file", sa.String(), nullable=True),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("marks", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["aircraft"],
            ["aircraft.name"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_logs_original", "logs", ["original"])
    op.create_index("ix_logs_place", "logs", ["aircraft", "place"])
    op.create_index("ix_logs_rows", "logs", ["rows"])
    op.create_index("ix_logs_span", "logs", ["aircraft", "end"])
    op.create_index("ix_logs_start", "logs", ["start"])
    op.create_table(
        "flights",
        sa.Column("aircraft", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("log", sa.Integer(), nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("positions", sa.Integer(), nullable=False),
        sa.Column("learning", sa.Boolean(), nullable=False),
        sa.Column("runs", sa.LargeBinary(), nullable=False),
        sa.Column("entry", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["aircraft"],
            ["aircraft.name"],
        ),
        sa.ForeignKeyConstraint(
            ["log"],
            ["logs.id"],
        ),
        sa.PrimaryKeyConstraint("aircraft", "number"),
    )
    op.create_table(
        "reviews",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("alert", sa.Integer(), nullable=False),
        sa.Column("verdict", sa.String(20), nullable=False),
        sa.Column("by", sa.String(), nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("why", sa.String(), nullable=False),
        sa.Column("cause", sa.String(), nullable=True),
        sa.Column("extent", sa.LargeBinary(), nullable=True),
        sa.Column("precedent", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["alert"],
            ["alerts.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_reviews_alert", "reviews", ["alert"])
