"""Whether text spells dates, in any form that people write them."""

import re
from collections import Counter

_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
YEAR = r"[12]\d{3}"
_DAY = re.compile(
    rf"({YEAR}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]{YEAR}|\d\d?[-/]\d\d?[-/]\d\d"
    rf"|\d\d?[- ]?{_NAME}[- ]?\d\d(\d\d)?|{_NAME} \d\d?,? {YEAR})([ T:]+\d\d?:.*)?",
    re.IGNORECASE,
)
MONTH = re.compile(
    rf"{YEAR}[-/年](0?[1-9]|1[0-2])月?|(0?[1-9]|1[0-2])[-/]{YEAR}|{_NAME}[- ]\d\d(\d\d)?",
    re.IGNORECASE,
)


def spells_dates(values: Counter[str]) -> bool:
    dates = sum(n for v, n in values.items() if _DAY.fullmatch(v) or MONTH.fullmatch(v))
    return dates > values.total() / 2
