"""What judging a period again needs, what outlives a monitor's file, and finer delivery."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

RESULTS = """
VIEW psi_results AS
SELECT r.monitor, r.period, r.period_start, NULLIF(f.segment, '') AS segment, f.feature,
       r.baseline, f."rows", f.baseline_rows, f.psi, f.band, f.status, f.p_value,
       f.adjusted_p_value, f.critical_value, f.checks, f.warn_at, f.alert_at, f.score_shift,
       f.note, r.revision, f.run_id, f.finding,
       COALESCE(f.reference, 'baseline') AS reference,
       COALESCE(f.psi_vs_baseline, f.psi) AS psi_vs_baseline,
       f.reference_note, f.associated_shift, f.mean_score, f.share_at_cutoff
FROM psi_runs r
JOIN psi_findings f ON f.run_id = r.id
WHERE r.is_current
"""


def upgrade() -> None:
    op.add_column("psi_runs", sa.Column("evidence", sa.JSON()))
    op.create_index("psi_runs_in_order", "psi_runs", ["monitor", "period_start"])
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
    _widen_results()
    _fill_in_psis()


def _widen_results() -> None:
    for name in ("reference", "reference_note"):
        op.add_column("psi_findings", sa.Column(name, sa.Text()))
    for name in ("psi_vs_baseline", "associated_shift", "mean_score", "share_at_cutoff"):
        op.add_column("psi_findings", sa.Column(name, sa.Double()))
    if op.get_context().dialect.name == "sqlite":
        op.execute("DROP VIEW psi_results")
        op.execute(f"CREATE {RESULTS}")
    else:  # This keeps its grants, and the views that users have built on it.
        op.execute(f"CREATE OR REPLACE {RESULTS}")


def _fill_in_psis() -> None:
    """So that drift which was told before the upgrade can be seen to double after it."""
    connection = op.get_bind()
    key = "monitor = :monitor AND segment = :segment AND feature = :feature AND check_name = 'psi'"
    drift = "SELECT * FROM psi_incidents WHERE state = 'open' AND check_name = 'psi'"
    for row in connection.execute(sa.text(drift)).mappings().all():
        values = {**row, "psi": float(row["summary"].split()[1].rstrip(","))}
        connection.execute(sa.text("UPDATE psi_incidents SET psi = :psi WHERE id = :id"), values)
        connection.execute(sa.text(f"UPDATE psi_told SET psi = :psi WHERE {key}"), values)
