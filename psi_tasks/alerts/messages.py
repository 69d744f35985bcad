"""Notification: what a channel is told, most important facts first."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from psi_tasks.alerts.incidents import RUN_FAILED, Incident, Key
from psi_tasks.alerts.telling import News, Telling
from psi_tasks.config import Monitor, Settings
from psi_tasks.core.checks import kind_of
from psi_tasks.core.findings import Finding
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.runs import Evaluation
from psi_tasks.core.words import clipped

#: One long name or error must not crowd out the other lines.
_LINE_LENGTH = 500
#: No channel has room for more, and the store is locked while they are written.
_MOST_ITEMS = 500
# An '@' inside a mail address or a link mentions nobody, and nor does the '<' of "< 5".
_MENTION = re.compile(r"(?<![a-z0-9/])@|@(?=(?:all|channel|everyone|here)\b)", re.IGNORECASE)
_TAG = re.compile(r"<(?![\s\d=-])")

#: The pager's alert for drift that has doubled, as the one for drift may be acknowledged.
DOUBLED = "worse"

Level = Literal["alert", "warn", "eased", "resolved", "test"]


@dataclass(frozen=True)
class Notification:
    #: The same on every attempt, so that a receiver can drop repeats.
    id: str
    monitor: str
    period: str
    #: `eased` means that some incidents closed while others stay open; `resolved`, that all did.
    level: Level
    title: str
    #: Always sent, before and after as many items as fit.
    head: Sequence[str]
    items: Sequence[str]
    foot: Sequence[str]
    #: How many more items there were than are listed.
    unlisted: int = 0
    #: For pagers: the alerts to trigger (True) or resolve (False), by the end of their dedup key.
    alerts: Mapping[str, bool] = field(default_factory=lambda: {"": True})
    #: The monitor's name when those alerts were triggered, if it has been renamed since.
    told_as: str | None = None
    #: The keys of the incidents that it says are over.
    closes: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Context:
    """What a message can draw on. A failed run has no evaluation."""

    name: str
    monitor: Monitor
    period: str
    incidents: Mapping[Key, Incident]
    evaluation: Evaluation | None = None
    previous: Evaluation | None = None
    settings: Settings | None = None


def compose(message_id: str, context: Context, telling: Telling) -> Notification:
    now, before = (
        {(f.segment, f.feature): f for f in e.findings} if e else {}
        for e in (context.evaluation, context.previous)
    )

    def importance(key: Key) -> tuple[object, ...]:
        if not (incident := context.incidents.get(key)):
            return (True, key)
        finding = now.get(key[:2])
        severity, pages = incident.condition.severity, incident.condition.pages
        psi = finding.psi or 0 if finding else 0
        moves = abs(finding.associated_shift or 0) if finding else 0
        is_drift = not kind_of(key.check).pager
        return (
            False,
            not pages,
            severity != "alert",
            bool(key.segment),
            is_drift,
            bool(key.feature),
            key.feature != context.monitor.score,
            -moves,
            -psi,
        )

    ranked = sorted(telling.news, key=importance)
    items = [
        inert(_item(key, telling.news[key], context, now, before)) for key in ranked[:_MOST_ITEMS]
    ]
    raised = {telling.told[key].severity for key in telling.news if key in telling.told}
    level: Level
    if raised:
        level = "alert" if "alert" in raised else "warn"
    else:
        level = "eased" if telling.told else "resolved"
    return Notification(
        message_id,
        context.name,
        context.period,
        level,
        f"[{level.upper()}] {context.name} {context.period}: {_headline(ranked, telling)}",
        _head(context, len(telling.told.keys() - telling.news.keys())),
        items,
        _foot(context, context.incidents.get(ranked[0])),
        unlisted=len(telling.news) - len(items),
        alerts=_pager_alerts(telling),
        closes=[key for key in ranked if key not in telling.told],
    )


def _headline(ranked: Sequence[Key], telling: Telling) -> str:
    """What is wrong, or else what is over, short enough for a lock screen."""
    raised = [key for key in ranked if key in telling.told]
    keys = raised or ranked
    foremost = [key for key in keys if not key.segment] or keys
    named = list(dict.fromkeys(_in_words(key, telling.news[key]) for key in foremost[:2]))
    more = f"; {len(keys) - len(named):,} more" if len(keys) > len(named) else ""
    return inert(("" if raised else "no longer: ") + "; ".join(named) + more)


def _in_words(key: Key, news: News) -> str:
    label = ("worse " if news == "worse" else "") + kind_of(key.check).label
    about = " in ".join(clipped(name, 40) for name in (key.feature, key.segment) if name)
    joint = " " if key.check == "error" else " in "
    return label + joint + about if about else label


def _pager_alerts(telling: Telling) -> dict[str, bool]:
    """Drift can stay acknowledged for months, so trouble with the data is an alert of its own."""

    def alerts(keys: Collection[Key], doubled: Collection[Key]) -> list[str]:
        return [kind_of(key.check).pager for key in keys] + [
            DOUBLED for key in keys if key in doubled
        ]

    still_open = alerts(telling.told, [key for key, heard in telling.told.items() if heard.doubled])
    closed = {
        alert: False for alert in alerts(telling.news, telling.doubled) if alert not in still_open
    }
    raised = [key for key in telling.news if key in telling.told]
    return closed | dict.fromkeys(alerts(raised, telling.doubled), True)


def unrecorded_failure(context: Context, reason: str) -> Notification:
    """For a failed run that the store could not record. Its id is the same for each rerun."""
    return Notification(
        fingerprint([context.name, context.period, RUN_FAILED.check])[-32:],
        context.name,
        context.period,
        "alert",
        f"[ALERT] {context.name} {context.period}: the run failed",
        ["The store cannot be written, so no recovery notice will follow."],
        [inert(f"NEW alert {subject(RUN_FAILED)}: {reason}")],
        _foot(context),
        alerts={"store": True},
    )


def trial(message_id: str, monitor: str, channel: str, actor: str) -> Notification:
    """What `psi alerts test` sends. It may be about no monitor."""
    title = f"[TEST] {monitor or 'psi-tasks'}: nothing is wrong"
    line = inert(f"{actor} is testing the channel {channel}.")
    return Notification(
        message_id, monitor, "", "test", title, [line], [], [], alerts={"test": True}
    )


def inert(text: str) -> str:
    """One line that no chat service takes for a mention, a tag or a link with a label."""
    text = "".join(c if c.isprintable() else " " for c in clipped(text, _LINE_LENGTH))
    return _TAG.sub("‹", _MENTION.sub("＠", text)).replace("](", "] (")


def subject(key: Key) -> str:
    """What an incident is about, in a few words."""
    parts = [key.feature, "" if key.check == "psi" else key.check]
    return " ".join(filter(None, parts)) + (f" in {key.segment}" if key.segment else "")


def _item(
    key: Key,
    news: News,
    context: Context,
    now: Mapping[tuple[str, str], Finding],
    before: Mapping[tuple[str, str], Finding],
) -> str:
    finding, last = (side.get(key[:2]) if key.check == "psi" else None for side in (now, before))
    if not (incident := context.incidents.get(key)):
        value = f": PSI {finding.psi:.3f}" if finding and finding.psi is not None else ""
        return f"{news.upper()} {subject(key)}{value}"
    text = f"{news.upper()} {incident.condition.severity} {subject(key)}: "
    text += incident.condition.summary
    if incident.last_period != context.period:
        # This period could not tell, so its figures are not the incident's.
        return f"{text} (in {'cohort ' * key.is_of_cohorts}{incident.last_period})"
    if last and last.psi is not None:
        text += f" (last period {last.psi:.3f})"
    if finding and finding.failed_checks:
        text += f". Failed checks: {', '.join(finding.failed_checks)}"
    if finding and finding.associated_shift:
        text += f". It goes with a move of {finding.associated_shift:+.3g} in the model's output"
    if finding and finding.bins:
        text += f". Moved: {finding.describe_movers()}"
    return text


def _head(context: Context, still_open: int) -> list[str]:
    lines = []
    if context.evaluation:
        run = context.evaluation.run
        usual = f" (usual {run.usual_rows:,.0f})" if run.usual_rows else ""
        lines.append(f"Rows: {run.rows:,}{usual}. Baseline {run.baseline}.")
        overall = (f for f in context.evaluation.findings if not f.segment)
        lines += filter(None, (f.describe_scores(run.rules["cutoff"]) for f in overall))
    if still_open:
        lines.append(f"Still open from before: {still_open}.")
    return lines


def _foot(context: Context, foremost: Incident | None = None) -> list[str]:
    rerun = shlex.join(["psi", "run", context.name, "--period", context.period])
    number = foremost.id if foremost else None
    link = context.settings.link_to(context.name, number) if context.settings else None
    monitor = context.monitor
    facts = {"Open": link, "Owner": monitor.owner, "Runbook": monitor.runbook, "Rerun": rerun}
    return [inert(f"{name}: {value}") for name, value in facts.items() if value]
