"""The engines that run in this process. They only select and filter; NumPy counts."""

from psi_tasks.sources.dialects.dialect import Dialect

# Seconds are cut from the text, since datetime() would round 23:59:59.9999 into the next day.
# It reads +08:00 and Z, but neither +08 nor +0800.
_SQLITE_INSTANT = (
    "datetime(substr({0}, 1, 16) || CASE WHEN {0} LIKE '%Z' THEN 'Z' "
    "WHEN substr({0}, -3, 1) = ':' THEN substr({0}, -6) "
    "WHEN substr({0}, -3, 1) IN ('+', '-') THEN substr({0}, -3) || ':00' "
    "ELSE substr({0}, -5, 3) || ':' || substr({0}, -2) END)"
)

SQLITE = Dialect(
    number="{0}",
    # 1.0 is the code 1, other reals keep every digit, and bytes become X'00'.
    text="CASE WHEN typeof({0}) NOT IN ('real', 'blob') THEN {0} "
    "WHEN typeof({0}) = 'real' AND {0} = CAST({0} AS INTEGER) "
    "THEN CAST({0} AS INTEGER) ELSE quote({0}) END",
    boolean_number="{0}",
    boolean_text="CASE {0} WHEN 1 THEN 'true' WHEN 0 THEN 'false' ELSE {0} END",
    instant="'{0}'",
    parse_instant=_SQLITE_INSTANT,
    epoch="CAST(strftime('%s', {0}) AS INTEGER)",
    dynamic=True,
)

DUCKDB = Dialect(
    decimal="CAST(CAST({0} AS VARCHAR) AS DOUBLE)",
    whole="TRY_CAST({0} AS INTEGER)",
    parse_instant="TRY_CAST({0} AS TIMESTAMP WITH TIME ZONE)",
)
