"""Whether text spells numbers, in plain digits."""

import re
from collections.abc import Mapping

#: In a numeric column, these mean that the value is missing. As categories they are just text.
MISSING_WORDS = r"|na|n/a|#n/a|<na>|nan|null|none|\\N"
#: With them, SAS's mark. Unlike them, it stays a category even among codes that are numbers.
NO_NUMBER = rf"{MISSING_WORDS}|\."
NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)"
PLAIN = re.compile(NUMBER, re.ASCII | re.IGNORECASE)

# A leading zero, or more digits than a float64 keeps.
_CODE = re.compile(r"0\d+|\d{16,}")
#: Up to this many values each get a bin as categories, which then miss nothing.
_FEW_VALUES = 50


def are_measures(values: Mapping[str, int]) -> bool:
    """Whether a text column, given its rows by value, holds numbers that are not codes.

    Each value counts once, so that a mark for missing ones cannot outvote them.
    """
    texts = {value: value.strip() for value in values}
    numbers = [value for value, text in texts.items() if PLAIN.fullmatch(text)]
    if len(numbers) <= len(values) / 2 or any(map(_CODE.fullmatch, texts.values())):
        return False
    rarely_repeat = len(numbers) > max(10, sum(values[number] for number in numbers) / 2)
    return len(numbers) > _FEW_VALUES or rarely_repeat
