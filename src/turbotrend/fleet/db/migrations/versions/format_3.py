"""Format 3. Each function adds the tables and columns of one subject."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    _keep_readings()
    _remember_imports()
    _keep_samples()
    _give_each_aircraft_the_profile()


def _keep_samples() -> None:
    """Of mechanical health."""
    op.create_table(
        "samples",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("aircraft", sa.String(), sa.ForeignKey("aircraft.name"), nullable=False, index=True),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("sample", sa.LargeBinary(), nullable=False),
        sa.Column("given_as", sa.String(), nullable=False),
        sa.Column("original", sa.String(), nullable=False),
        sa.Column("added", sa.DateTime(), nullable=False),
        sa.Column("removed", sa.String(), nullable=True),
        sa.Column("gave_way_to", sa.String(), nullable=True),
    )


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


def _keep_readings() -> None:
    """Typed readings and their corrections. Those in older logs are taken up when the cache is next made."""
    op.create_table(
        "sheets",
        sa.Column("log", sa.Integer(), sa.ForeignKey("logs.id"), primary_key=True),
        sa.Column("book", sa.Integer(), nullable=False),
        sa.Column("columns", sa.JSON(), nullable=False),
        sa.Column("unread", sa.JSON(), nullable=False),
        sa.Column("blank", sa.JSON(), nullable=False),
        sa.Column("checksum", sa.String(), nullable=False),
        sa.Column("rows", sa.LargeBinary(), nullable=True),
    )
    op.create_table(
        "readings",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("aircraft", sa.String(), sa.ForeignKey("aircraft.name"), nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("log", sa.Integer(), sa.ForeignKey("logs.id"), nullable=False),
        sa.Column("cells", sa.JSON(), nullable=False),
        sa.Column("removed", sa.String(), nullable=True),
        sa.Index("ix_readings_time", "aircraft", "time"),
    )
    op.create_table(
        "corrections",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("reading", sa.Integer(), sa.ForeignKey("readings.id"), nullable=False, index=True),
        sa.Column("column", sa.String(), nullable=False),
        sa.Column("old", sa.JSON(), nullable=True),
        sa.Column("new", sa.JSON(), nullable=True),
        sa.Column("by", sa.String(), nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("why", sa.String(), nullable=False),
        sa.Column("log", sa.Integer(), sa.ForeignKey("logs.id"), nullable=True),
    )
    op.add_column("baselines", sa.Column("corrections", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("events", sa.Column("reading", sa.Integer(), nullable=True))
    op.add_column("flights", sa.Column("reading", sa.Integer(), nullable=True))
    op.execute("DELETE FROM settings WHERE name = 'analysed_by'")
    op.drop_table("checkpoints")
    op.create_table(
        "checkpoints",
        sa.Column("aircraft", sa.String(), sa.ForeignKey("aircraft.name"), primary_key=True),
        sa.Column("logs", sa.Integer(), primary_key=True),
        sa.Column("flights", sa.Integer(), primary_key=True),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.Column("lasting", sa.Boolean(), nullable=False),
        sa.Column("bookmark", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
    )


def _give_each_aircraft_the_profile() -> None:
    """Until now a store had one. If it has no aircraft yet, that one waits for them."""
    op.create_table(
        "profiles",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("layers", sa.JSON(), nullable=False),
    )
    op.execute("ALTER TABLE aircraft ADD COLUMN profile INTEGER REFERENCES profiles (id)")
    op.add_column("aircraft", sa.Column("profile_is_chosen", sa.Boolean(), nullable=False, server_default="0"))
    op.add_column("aircraft", sa.Column("units", sa.JSON(), nullable=False, server_default="{}"))
    op.execute(
        """INSERT INTO profiles
           SELECT 1, value, coalesce((SELECT value FROM settings WHERE name = 'profile_layers'), '[]')
           FROM settings WHERE name = 'profile'"""
    )
    op.execute(
        """UPDATE aircraft SET profile = (SELECT id FROM profiles),
           profile_is_chosen = EXISTS (SELECT 1 FROM settings WHERE name = 'profile_is_chosen')"""
    )
    for channel in ("torque", "np"):  # which could only be in %
        op.execute(
            f"""UPDATE aircraft SET units = json_set(units, '$.{channel}', '%') WHERE name IN (
                SELECT aircraft FROM logs WHERE instr(CAST(fingerprint AS TEXT), '"{channel}"'))"""
        )
    op.execute(
        "INSERT INTO settings SELECT 'fleet_profile', id FROM profiles WHERE NOT EXISTS (SELECT 1 FROM aircraft)"
    )
    op.execute("DELETE FROM settings WHERE name IN ('profile', 'profile_layers', 'profile_is_chosen')")
