"""Fits a notification into the room that a service gives."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from psi_tasks.alerts.messages import Notification
from psi_tasks.core.words import clipped


def body(notification: Notification, fits: Callable[[str], bool], gap: str = "\n") -> str:
    """The head, as many items as fit, how many did not, and the foot."""
    items = notification.items

    def text(shown: Sequence[str]) -> str:
        left = len(items) + notification.unlisted - len(shown)
        more = [f"and {left:,} more: psi alerts list {notification.monitor}"] if left else []
        return gap.join([*notification.head, *shown, *more, *notification.foot])

    def most(limit: int, attempt: Callable[[int], str]) -> int:
        return bisect_left(range(1, limit + 1), True, key=lambda n: not fits(attempt(n)))

    if fits(whole := text(items)):
        return whole
    if count := most(len(items) - 1, lambda n: text(items[:n])):
        return text(items[:count])
    if items and (width := most(len(items[0]), lambda n: text([clipped(items[0], n)]))):
        return text([clipped(items[0], width)])
    # Not even the head and the foot fit, as in an SMS.
    return clipped(whole, max(1, most(len(whole), lambda n: clipped(whole, n))))
