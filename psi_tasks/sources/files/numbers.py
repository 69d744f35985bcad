"""Numbers as people write them: 1,234.5, 1.234,5, 12.5%, $40 and (7)."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from psi_tasks.config.source import how_to_set
from psi_tasks.sources.files.sql import is_missing, matches, refusal, replaced, trimmed
from psi_tasks.sources.number_text import MISSING_WORDS, NO_NUMBER, NUMBER, PLAIN

_SPACES = "'’ \xa0\u202f"
_SIGNS = "$€£¥￥"


def _written(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_SPACES}]\d{{3}})+)"
    return _signed(rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?")


def _signed(digits: str) -> re.Pattern[str]:
    amount = rf"([{_SIGNS}][ \xa0]?)?-?{digits}([ \xa0]?[%{_SIGNS}])?"
    return re.compile(rf"[-+−]?{amount}|\({amount}\)|{amount}-", re.ASCII)


_BY_MARK = {".": _written(".", ","), ",": _written(",", ".")}
#: Either a thousand and more, or one and a fraction.
AMBIGUOUS = _signed(r"[1-9]\d{0,2}[.,]\d{3}")
_MISSING = re.compile(MISSING_WORDS, re.IGNORECASE)
_ZERO_FIRST = re.compile(r"0\d+")
_WITH_UNIT = re.compile(r"-?\d[\d,]*(\.\d+ ?| )[^\d\s]{1,6}")
#: With this many different values, "12 kg" is a measure and not a class such as "36 months".
_MANY = 20
_WIDE, _NARROW = "０１２３４５６７８９．－", "0123456789.-"
_NARROWED = str.maketrans(_WIDE, _NARROW)
_PADDED, _SHORT = re.compile(r"-?[1-9]\d{0,2}\.\d\d0"), re.compile(r"[1-9]\d{0,2}(\.\d\d?)?")


def present(values: Counter[str]) -> Counter[str]:
    return Counter({value: n for value, n in values.items() if not _MISSING.fullmatch(value)})


def undotted(values: Counter[str]) -> Counter[str]:
    """Without SAS's mark for a missing number."""
    return Counter({value: n for value, n in values.items() if value != "."})


def spells_numbers(values: Counter[str]) -> bool:
    """Whether most of the values are numbers, and none is a code with a leading zero."""
    values = present(values)
    if not all(map(str.isascii, values)):
        values = Counter(value.translate(_NARROWED) for value in values.elements())
    if any(map(_ZERO_FIRST.fullmatch, values)):
        return False
    if values and all(map(PLAIN.fullmatch, values)):
        return True
    forms = [PLAIN, *_BY_MARK.values(), *([_WITH_UNIT] if len(values) > _MANY else [])]
    numbers = sum(n for value, n in values.items() if any(f.fullmatch(value) for f in forms))
    return numbers > values.total() / 2


def are_units(cells: Iterable[str]) -> bool:
    """Whether a row's cells in the numeric columns are words, such as USD and %, and no number."""
    filled = undotted(present(Counter(cells)))
    return filled.total() > 1 and not any(re.search(r"^\W*(\d|inf)", cell, re.I) for cell in filled)


def decimal_marks(values: Iterable[str]) -> set[str]:
    """The marks that some value leaves no doubt about."""
    found: set[str] = set()
    for value in values:
        if found == {"."} and "," not in value and value.count(".") < 2:
            continue  # It could tell nothing more.
        fitting = [mark for mark, form in _BY_MARK.items() if form.fullmatch(value)]
        if len(fitting) == 1:
            found.add(fitting[0])
    return found


def mixes_marks(values: Collection[str]) -> bool:
    """As 78.650 beside 593.39 or 593: whatever kept the one's last zero would pad the other."""
    padded, short = (sum(1 for v in values if form.fullmatch(v)) for form in (_PADDED, _SHORT))
    if not padded or short < 2:
        return False
    return not any(re.search(r"\d{4}|\b0\.\d{3}", value) for value in values)


def tells_mark(sql: str) -> str:
    """A condition met by the values that `decimal_marks` learns from."""
    point, comma = (matches(trimmed(sql), form.pattern) for form in _BY_MARK.values())
    return f"{point} <> {comma}"


def are_plain(mark: str | None, values: Iterable[str]) -> bool:
    return mark == "." and all(PLAIN.fullmatch(v) or _MISSING.fullmatch(v) for v in values)


def as_plain_text(name: str, sql: str, mark: str | None, values: Iterable[str]) -> str:
    """The column with its numbers in plain digits. Other text stays, for the counter to name."""
    if are_plain(mark, values):
        # A cast is the quickest way to pass over plain numbers.
        return (
            f"CASE WHEN TRY_CAST({sql} AS DOUBLE) IS NOT NULL THEN {sql} {_steps(name, sql, mark)}"
        )
    whole_or_comma = r"-?\d+(,\d+)?" if mark == "," else r"-?\d+"
    return (
        f"CASE WHEN {matches(sql, whole_or_comma)} THEN replace({sql}, ',', '.') "
        f"{_steps(name, sql, mark)}"
    )


def as_double(name: str, plain: str) -> str:
    """For `where` and expectations, to which text that is no number must not look missing."""
    stray = refusal(
        name, "x", "which is not a number. Correct the data, or list it in source.missing"
    )
    return (
        f"list_transform([{plain}], lambda x: CASE WHEN {is_missing('x', NO_NUMBER)} THEN NULL "
        f"WHEN {matches('trim(x)', NUMBER)} THEN CAST(x AS DOUBLE) ELSE {stray} END)[1]"
    )


def _steps(name: str, raw: str, mark: str | None) -> str:
    sql = trimmed(raw)
    steps = []
    if not mark:
        problem = "whose mark may be decimal or for thousands. Name the decimal mark: "
        problem += how_to_set("decimal")
        steps.append(f"WHEN {matches(sql, AMBIGUOUS.pattern)} THEN {refusal(name, sql, problem)}")
    for each in [mark] if mark else _BY_MARK:
        signed = replaced(sql, r"^[(−](.*)|(.*)-$", r"-\1\2")
        digits = replaced(signed, rf"[^-+\deE%{each}]", "")
        plain = f"replace(replace({digits}, ',', '.'), '%', 'e-2')"
        steps.append(f"WHEN {matches(sql, _BY_MARK[each].pattern)} THEN {plain}")
    # As a Chinese or Japanese keyboard types them.
    wide = matches(sql, "[－-]?[０-９]+([．.][０-９]+)?")
    steps.append(f"WHEN {wide} THEN translate({sql}, '{_WIDE}', '{_NARROW}')")
    return f"{' '.join(steps)} ELSE {sql} END"
