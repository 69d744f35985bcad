"""What judging a period again needs, what outlives a monitor's file, and finer delivery."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("psi_runs", sa.Column("evidence", sa.JSON()))
    op.add_column("psi_incidents", sa.Column("psi", sa.Double()))
    op.add_column("psi_incidents", sa.Column("held", sa.Boolean()))
    op.add_column("psi_told", sa.Column("psi", sa.Double()))
    op.add_column("psi_told", sa.Column("doubled", sa.Boolean()))
    op.add_column("psi_told", sa.Column("told_as", sa.Text()))
    op.add_column("psi_outbox", sa.Column("refused_at", sa.DateTime(timezone=True)))
    op.add_column("psi_outbox", sa.Column("progress", sa.JSON()))
    op.create_table(
        "psi_profiles",
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("psi_runs.id"), primary_key=True),
        sa.Column("document", sa.JSON(), nullable=False),
    )
    op.create_table(
        "psi_monitors",
        sa.Column("monitor", sa.Text(), primary_key=True),
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("closed_weekdays", sa.JSON(), nullable=False),
    )
    op.create_table(
        "psi_accepted",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("period", sa.Text(), nullable=False),
        sa.Column("rows", sa.BigInteger(), nullable=False),
    )
    _fill_in_psis()


def _fill_in_psis() -> None:
    """So that drift which was told before the upgrade can be seen to double after it."""
    connection = op.get_bind()
    key = "monitor = :monitor AND segment = :segment AND feature = :feature AND check_name = 'psi'"
    drift = "SELECT * FROM psi_incidents WHERE state = 'open' AND check_name = 'psi'"
    for row in connection.execute(sa.text(drift)).mappings().all():
        values = {**row, "psi": float(row["summary"].split()[1].rstrip(","))}
        connection.execute(sa.text("UPDATE psi_incidents SET psi = :psi WHERE id = :id"), values)
        connection.execute(sa.text(f"UPDATE psi_told SET psi = :psi WHERE {key}"), values)
