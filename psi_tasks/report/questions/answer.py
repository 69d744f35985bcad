"""What an answer is made of."""

from collections.abc import Sequence
from typing import NamedTuple

#: How many things an answer lists, and the length of each, so that all five fit on one page.
MOST, LONGEST = 3, 170


class Item(NamedTuple):
    name: str
    text: str
    link: str = ""
    #: The part of the page that the link shows.
    section: str = "detail"


class Answer(NamedTuple):
    #: A key of MARKS, or None where there is nothing to judge.
    status: str | None
    text: str
    items: Sequence[Item] = ()
