"""Cohorts, with their results, bands and vintage curves."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

OUTCOMES = """
CREATE VIEW psi_outcomes AS
SELECT c.monitor, c.period, c.period_start, NULLIF(r.segment, '') AS segment, c.baseline, r.status,
       r."rows", r.labelled_rows, r.bads, r.expected_bads, r.auc, r.auc_se, r.gini, r.ks, r.iv,
       r.hosmer_lemeshow, r.baseline_gini, r.expected_gini, r.checks, r.pooled_periods, r.note,
       c.matures_on, c.revision, r.cohort_id, r.result
FROM psi_cohorts c
JOIN psi_cohort_results r ON r.cohort_id = c.id
WHERE c.is_current
"""

BANDS = """
CREATE VIEW psi_outcome_bands AS
SELECT c.monitor, c.period, c.period_start, NULLIF(r.segment, '') AS segment, c.baseline,
       b.position, b.label, b."rows", b.bads, b.expected_bads, b.lift, b.p_value,
       b.binomial_p_value, b.unlabelled_rows, c.revision, b.cohort_id, b.result
FROM psi_cohorts c
JOIN psi_cohort_results r ON r.cohort_id = c.id
JOIN psi_cohort_bands b ON b.cohort_id = r.cohort_id AND b.result = r.result
WHERE c.is_current
"""


def _required(kind: sa.types.TypeEngine[Any], names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _figures(names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Double()) for name in names.split()]


def upgrade() -> None:
    op.create_table(
        "psi_cohorts",
        sa.Column("id", sa.Integer(), primary_key=True),
        *_required(sa.Text(), "monitor period period_length"),
        *_required(sa.Date(), "period_start matures_on"),
        *_required(sa.Integer(), "revision"),
        *_required(sa.Boolean(), "is_current"),
        *_required(sa.Text(), "baseline baseline_digest selection result_digest"),
        *_required(sa.Text(), "sql product_version"),
        *_required(sa.DateTime(timezone=True), "scanned_at"),
        *_required(sa.JSON(), "counts"),
        sa.UniqueConstraint("monitor", "period", "revision", name="psi_cohorts_revision"),
    )
    op.create_table(
        "psi_cohort_results",
        sa.Column("cohort_id", sa.Integer(), sa.ForeignKey("psi_cohorts.id"), primary_key=True),
        sa.Column("result", sa.Integer(), primary_key=True),
        *_required(sa.Text(), "segment status"),
        *_required(sa.BigInteger(), "rows labelled_rows bads"),
        *_figures("expected_bads auc auc_se gini ks iv hosmer_lemeshow"),
        *_figures("baseline_gini expected_gini"),
        *_required(sa.Integer(), "pooled_periods"),
        sa.Column("note", sa.Text()),
        *_required(sa.Text(), "checks check_details"),
    )
    op.create_table(
        "psi_cohort_bands",
        sa.Column("cohort_id", sa.Integer(), sa.ForeignKey("psi_cohorts.id"), primary_key=True),
        sa.Column("result", sa.Integer(), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        *_required(sa.Text(), "label"),
        *_required(sa.BigInteger(), "rows bads unlabelled_rows"),
        *_required(sa.Double(), "expected_bads"),
        *_figures("lift p_value binomial_p_value"),
    )
    op.create_table(
        "psi_vintages",
        sa.Column("monitor", sa.Text(), primary_key=True),
        sa.Column("period", sa.Text(), primary_key=True),
        sa.Column("on_book", sa.Integer(), primary_key=True),
        *_required(sa.Date(), "period_start"),
        *_required(sa.BigInteger(), "bads rows"),
        *_required(sa.Double(), "bad_rate"),
    )
    op.execute(OUTCOMES)
    op.execute(BANDS)
