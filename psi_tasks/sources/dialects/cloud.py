"""Hosted warehouses. Tests parse their statements, and run two of them on emulators."""

from dataclasses import replace

from psi_tasks.sources.dialects.dialect import Dialect, escaped, quoted
from psi_tasks.sources.dialects.servers import POSTGRESQL, SPARK

SNOWFLAKE = Dialect(
    folds_to_upper=True,
    string=escaped,
    infinity="CAST('inf' AS DOUBLE)",
    text="COLLATE(CAST({0} AS VARCHAR), 'utf8')",
    timestamp="CAST('{0}' AS TIMESTAMP_NTZ)",
    instant="TO_TIMESTAMP_TZ('{0} +00:00', 'YYYY-MM-DD HH24:MI:SS TZH:TZM')",
    parse_instant="TRY_CAST({0} AS TIMESTAMP_TZ)",
    epoch="DATE_PART(EPOCH_SECOND, {0})",
    partitioned=True,
    type_names={
        0: "decimal",
        1: "float",
        3: "date",
        **dict.fromkeys((4, 8), "timestamp"),
        **dict.fromkeys((5, 9, 10, 17), "json"),
        **dict.fromkeys((6, 7), "timestamptz"),
        **dict.fromkeys((11, 14, 15, 16, 18), "binary"),
        13: "boolean",
    },
    setup=("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {0}",),
    connect_args={"session_parameters": {"CLIENT_TELEMETRY_ENABLED": False}},
)

BIGQUERY = Dialect(
    identifier=lambda name: escaped(name, "`"),
    string=escaped,
    number="CAST({0} AS FLOAT64)",
    decimal="CAST(CAST({0} AS STRING) AS FLOAT64)",
    edge="CAST('{0}' AS FLOAT64)",
    infinity="CAST('inf' AS FLOAT64)",
    decimal_literal="BIGNUMERIC '{0}'",
    text="COLLATE(CAST({0} AS STRING), '')",
    count_if="COUNTIF({0})",
    timestamp="DATETIME '{0}'",
    instant="TIMESTAMP '{0}+00:00'",
    parse_instant="SAFE_CAST({0} AS TIMESTAMP)",
    epoch="UNIX_SECONDS({0})",
    partitioned=True,
    type_names={"TIMESTAMP": "timestamptz"},
    halves_percents=True,
)

DATABRICKS = replace(
    SPARK,
    setup=("SET STATEMENT_TIMEOUT = {0}",),
    connect_args={"enable_telemetry": False},
    connect_seconds=900,  # As its driver allows, for a cluster to start.
)

REDSHIFT = Dialect(
    string=lambda text: quoted(text.replace("\\", "\\\\")),
    number=POSTGRESQL.number,
    decimal="CAST(CAST({0} AS VARCHAR) AS DOUBLE PRECISION)",
    edge=POSTGRESQL.edge,
    infinity=POSTGRESQL.infinity,
    text="COLLATE(CAST({0} AS VARCHAR(65535)), 'case_sensitive')",
    text_end="|",
    partitioned=True,
    type_names=POSTGRESQL.type_names,
    setup=("SET extra_float_digits TO 2", "SET statement_timeout TO {0}000"),
)
