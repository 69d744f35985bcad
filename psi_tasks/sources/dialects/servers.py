"""The servers that the contract suite in tests/sources/warehouses runs on."""

import sys
from dataclasses import replace

from psi_tasks.sources.dialects.dialect import Dialect, escaped, plain_or_hex, quoted

POSTGRESQL = Dialect(
    string=lambda text: "E" + quoted(text.replace("\\", "\\\\")),
    number="CAST({0} AS DOUBLE PRECISION)",
    edge="CAST('{0}' AS DOUBLE PRECISION)",
    infinity="CAST('Infinity' AS DOUBLE PRECISION)",
    decimal_code="NULLIF({0}, 'NaN')",
    text='CAST({0} AS TEXT) COLLATE "C"',
    count_if="COUNT(*) FILTER (WHERE {0})",
    # The planner keeps this parallel. With a bare 0, or a materialised CTE, it does not.
    fence="\nOFFSET BIGINT '0'",
    partitioned="SELECT 1 FROM pg_class WHERE oid = to_regclass({0}) AND relkind = 'p'",
    type_names={
        16: "boolean",
        17: "bytea",
        **dict.fromkeys((20, 21, 23), "integer"),
        **dict.fromkeys((114, 3802), "json"),
        **dict.fromkeys((700, 701), "float"),
        1082: "date",
        1114: "timestamp",
        1184: "timestamptz",
        1700: "numeric",
    },
    setup=(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        # Compiling a thousand aggregates takes longer than running them.
        "SET LOCAL jit = off",
        "SET LOCAL extra_float_digits = 3",
        "SET LOCAL statement_timeout = '{0}s'",
    ),
)

# +08:00, +0800 and +08 all become 800.
_MYSQL_OFFSET = (
    "CAST(RPAD(REPLACE(REGEXP_SUBSTR(REPLACE({0}, 'Z', '+00'), '[+-][0-9:]+$'), ':', ''), 5, '0') "
    "AS SIGNED)"
)
# A TIMESTAMP is compared as a wall time in the session's zone, and only UTC's never repeat.
_MYSQL_SETUP = ("SET time_zone = '+00:00'", "START TRANSACTION READ ONLY")

MYSQL = Dialect(
    identifier=lambda name: quoted(name, "`"),
    string=plain_or_hex("_utf8mb4 X'{0}'"),
    whole="CAST({0} AS SIGNED)",
    # An exponent makes it a DOUBLE. Cast from text, it would be parsed again for every row.
    edge="{0:.16e}",
    # It stores no infinity, and would read 'Infinity' as 0.
    infinity=repr(sys.float_info.max),
    text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin",
    instant="TIMESTAMP '{0}'",
    parse_instant="(CAST(LEFT({0}, 16) AS DATETIME) - INTERVAL "
    f"({_MYSQL_OFFSET} DIV 100 * 60 + {_MYSQL_OFFSET} MOD 100) MINUTE)",
    epoch="TIMESTAMPDIFF(SECOND, TIMESTAMP '1970-01-01 00:00:00', {0})",
    type_names={
        **dict.fromkeys((0, 246), "decimal"),
        **dict.fromkeys((1, 2, 3, 8, 9, 13), "integer"),
        **dict.fromkeys((4, 5), "float"),
        7: "timestamptz",
        **dict.fromkeys((10, 14), "date"),
        12: "timestamp",
        **dict.fromkeys((16, 255), "binary"),
        245: "json",
    },
    setup=("SET max_execution_time = {0}000", *_MYSQL_SETUP),
)

MARIADB = replace(
    MYSQL,
    text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_nopad_bin",
    setup=("SET max_statement_time = {0}", *_MYSQL_SETUP),
)

CLICKHOUSE = Dialect(
    identifier=lambda name: escaped(name, "`"),
    string=escaped,
    number="toFloat64({0})",
    decimal="toFloat64(toString({0}))",
    whole="toInt32OrNull(toString({0}))",
    # A bare literal is a Float64 here, and is parsed exactly whatever the settings.
    edge="{0}",
    infinity="inf",
    text="toString({0})",
    count_if="countIf({0})",
    date="toDate32('{0}')",
    instant="toDateTime64('{0}', 0, 'UTC')",
    parse_instant="parseDateTime64BestEffortOrNull({0}, 6, 'UTC')",
    epoch="toInt64({0})",
    partitioned=True,
    # SELECT * would leave out MATERIALIZED and ALIAS columns.
    describe="DESCRIBE TABLE {0}",
    type_names={"DateTime": "timestamptz", "DateTime64": "timestamptz"},
    optional_setup=("SET max_execution_time = {0}", "SET precise_float_parsing = 1"),
    halves_percents=True,
)

TRINO = Dialect(
    decimal="CAST(CAST({0} AS VARCHAR) AS DOUBLE)",
    count_if="count_if({0})",
    instant="TIMESTAMP '{0} UTC'",
    parse_instant="TRY(from_iso8601_timestamp(replace({0}, ' ', 'T')))",
    epoch="to_unixtime({0})",
    partitioned=True,
    optional_setup=("SET SESSION query_max_run_time = '{0}s'",),
)

SPARK = Dialect(
    identifier=lambda name: quoted(name, "`"),
    string=plain_or_hex("CAST(X'{0}' AS STRING)"),
    # Going through bytes sheds a collation, on versions with and without COLLATE.
    text="CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",
    timestamp="TIMESTAMP_NTZ '{0}'",
    instant="TIMESTAMP '{0}Z'",
    parse_instant="try_cast({0} AS TIMESTAMP)",
    epoch="unix_seconds({0})",
    partitioned=True,
    # The driver reports timestamps with and without a zone as one type.
    describe="DESCRIBE QUERY SELECT * FROM {0} src",
    type_names={"timestamp": "timestamptz"},
    setup=(
        "SET spark.sql.variable.substitute = false",
        "SET spark.sql.thriftServer.queryTimeout = {0}s",
    ),
)
