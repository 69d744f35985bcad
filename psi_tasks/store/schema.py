"""The tables as the code expects them. Migrations create them, and a test holds the two equal.

The conditions of partial indexes are in the migrations alone, as they would load each dialect.
"""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

#: The newest migration.
HEAD = "0003"
#: Not Alembic's default, so that the store can share a database with Airflow.
VERSION_TABLE = "psi_schema_version"


class Instant(TypeDecorator[datetime]):
    """Stored in UTC. SQLite keeps no zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Count(TypeDecorator[float]):
    """Whole, unless it was imported as a share."""

    impl = Double
    cache_ok = True

    def process_result_value(self, value: float | None, dialect: Dialect) -> float | None:
        return int(value) if value is not None and value.is_integer() else value


metadata = MetaData()

baselines = Table(
    "psi_baselines",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("first_used_at", Instant, nullable=False),
    Column("document", JSON, nullable=False),
)

runs = Table(
    "psi_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("monitor", Text, nullable=False),
    Column("period", Text, nullable=False),
    Column("period_start", Date, nullable=False),
    Column("period_length", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("is_current", Boolean, nullable=False),
    Column("baseline", Text, nullable=False),
    Column("baseline_digest", Text, nullable=False),
    Column("scope_digest", Text, nullable=False),
    Column("rules", JSON, nullable=False),
    Column("rules_digest", Text, nullable=False),
    Column("result_digest", Text, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("usual_rows", Double),
    Column("status", Text, nullable=False),
    Column("sql", Text, nullable=False),
    Column("product_version", Text, nullable=False),
    Column("scanned_at", Instant, nullable=False),
    Column("scan_seconds", Double, nullable=False),
    Column("confirmed_at", Instant, nullable=False),
    Column("evidence", JSON(none_as_null=True)),
    UniqueConstraint("monitor", "period", "revision", name="psi_runs_revision"),
    Index("psi_runs_in_order", "monitor", "period_start"),
    Index(  # Where `is_current`.
        "psi_runs_current",
        "monitor",
        "period",
        unique=True,
    ),
)

profiles = Table(
    "psi_profiles",
    metadata,
    Column("run_id", ForeignKey(runs.c.id), primary_key=True),
    Column("document", JSON, nullable=False),
)

findings = Table(
    "psi_findings",
    metadata,
    Column("run_id", ForeignKey(runs.c.id), primary_key=True),
    Column("finding", Integer, primary_key=True),
    Column("segment", Text, nullable=False),
    Column("feature", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("baseline_rows", BigInteger, nullable=False),
    Column("warn_at", Double, nullable=False),
    Column("alert_at", Double, nullable=False),
    Column("psi", Double),
    Column("band", Text),
    Column("p_value", Double),
    Column("adjusted_p_value", Double),
    Column("drifted", Boolean, nullable=False),
    Column("critical_value", Double),
    Column("score_shift", Double),
    Column("note", Text),
    Column("checks", Text, nullable=False),
    Column("check_details", Text, nullable=False),
    Column("reference", Text),
    Column("psi_vs_baseline", Double),
    Column("reference_note", Text),
    Column("associated_shift", Double),
    Column("mean_score", Double),
    Column("share_at_cutoff", Double),
    UniqueConstraint("run_id", "segment", "feature", name="psi_findings_identity"),
)

bin_counts = Table(
    "psi_bin_counts",
    metadata,
    Column("run_id", Integer, primary_key=True),
    Column("finding", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("expected_count", Count, nullable=False),
    Column("actual_count", BigInteger, nullable=False),
    Column("expected_share", Double, nullable=False),
    Column("actual_share", Double, nullable=False),
    Column("contribution", Double, nullable=False),
    Column("points", Double),
    sqlite_with_rowid=False,
)

expectations = Table(
    "psi_expectations",
    metadata,
    Column("run_id", ForeignKey(runs.c.id), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("critical", Boolean, nullable=False),
    Column("passed", Boolean, nullable=False),
    Column("detail", Text, nullable=False),
)

cohorts = Table(
    "psi_cohorts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("monitor", Text, nullable=False),
    Column("period", Text, nullable=False),
    Column("period_start", Date, nullable=False),
    Column("period_length", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("is_current", Boolean, nullable=False),
    Column("baseline", Text, nullable=False),
    Column("baseline_digest", Text, nullable=False),
    Column("selection", Text, nullable=False),
    Column("result_digest", Text, nullable=False),
    Column("matures_on", Date, nullable=False),
    Column("sql", Text, nullable=False),
    Column("product_version", Text, nullable=False),
    Column("scanned_at", Instant, nullable=False),
    Column("counts", JSON, nullable=False),
    UniqueConstraint("monitor", "period", "revision", name="psi_cohorts_revision"),
)

cohort_results = Table(
    "psi_cohort_results",
    metadata,
    Column("cohort_id", ForeignKey(cohorts.c.id), primary_key=True),
    Column("result", Integer, primary_key=True),
    Column("segment", Text, nullable=False),
    Column("status", Text, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in ("rows", "labelled_rows", "bads")),
    *(Column(name, Double) for name in ("expected_bads", "auc", "auc_se", "gini", "ks", "iv")),
    *(Column(name, Double) for name in ("hosmer_lemeshow", "baseline_gini", "expected_gini")),
    Column("pooled_periods", Integer, nullable=False),
    Column("note", Text),
    Column("checks", Text, nullable=False),
    Column("check_details", Text, nullable=False),
)

cohort_bands = Table(
    "psi_cohort_bands",
    metadata,
    Column("cohort_id", ForeignKey(cohorts.c.id), primary_key=True),
    Column("result", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in ("rows", "bads", "unlabelled_rows")),
    Column("expected_bads", Double, nullable=False),
    *(Column(name, Double) for name in ("lift", "p_value", "binomial_p_value")),
)

vintages = Table(
    "psi_vintages",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("period", Text, primary_key=True),
    Column("on_book", Integer, primary_key=True),
    Column("period_start", Date, nullable=False),
    Column("bads", BigInteger, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("bad_rate", Double, nullable=False),
)

incidents = Table(
    "psi_incidents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("monitor", Text, nullable=False),
    Column("segment", Text, nullable=False),
    Column("feature", Text, nullable=False),
    Column("check_name", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("pages", Boolean, nullable=False),
    Column("summary", Text, nullable=False),
    Column("baseline", Text, nullable=False),
    Column("opened_period", Text, nullable=False),
    Column("opened_at", Instant, nullable=False),
    Column("last_period", Text, nullable=False),
    Column("closed_period", Text),
    Column("closed_at", Instant),
    Column("acked_by", Text),
    Column("acked_at", Instant),
    Column("psi", Double),
    Column("held", Boolean),
    Index(  # Where `state` is open.
        "psi_incidents_open",
        "monitor",
        "segment",
        "feature",
        "check_name",
        unique=True,
    ),
)

events = Table(
    "psi_events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("monitor", Text, nullable=False, index=True),
    Column("incident_id", ForeignKey(incidents.c.id)),
    Column("event", Text, nullable=False),
    Column("period", Text),
    Column("actor", Text),
    Column("note", Text),
    Column("happened_at", Instant, nullable=False),
)

silences = Table(
    "psi_silences",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("monitor", Text, nullable=False),
    Column("segment", Text),
    Column("feature", Text),
    Column("check_name", Text),
    Column("expires_at", Instant, nullable=False),
    Column("reason", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
)

told = Table(
    "psi_told",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("segment", Text, primary_key=True),
    Column("feature", Text, primary_key=True),
    Column("check_name", Text, primary_key=True),
    Column("severity", Text, nullable=False),
    Column("psi", Double),
    Column("doubled", Boolean),
    Column("told_as", Text),
)

outbox = Table(
    "psi_outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("message_id", Text, nullable=False, unique=True),
    Column("monitor", Text, nullable=False, index=True),
    Column("channel", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("last_error", Text),
    Column("delivered_at", Instant),
    Column("refused_at", Instant),
    Column("progress", JSON(none_as_null=True)),
)

monitors = Table(
    "psi_monitors",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("folder", Text, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("closed_weekdays", JSON, nullable=False),
)

accepted = Table(
    "psi_accepted",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("monitor", Text, nullable=False),
    Column("period", Text, nullable=False),
    Column("rows", BigInteger, nullable=False),
)
