"""What judging a period again needs, what outlives a monitor's file, and finer delivery."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("psi_runs", sa.Column("evidence", sa.JSON()))
    op.add_column("psi_incidents", sa.Column("psi", sa.Double()))
    op.add_column("psi_incidents", sa.Column("noted_psi", sa.Double()))
    op.add_column("psi_told", sa.Column("psi", sa.Double()))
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
    )
    op.create_table(
        "psi_accepted",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("period", sa.Text(), nullable=False),
        sa.Column("rows", sa.BigInteger(), nullable=False),
    )
