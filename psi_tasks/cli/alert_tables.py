"""Incidents, silences and undelivered messages, as tables and as records."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from psi_tasks.alerts.messages import subject
from psi_tasks.cli.output import print_table
from psi_tasks.pipeline.status import Alerts


def moment(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}" if time else ""


def plain(record: Mapping[str, Any]) -> dict[str, Any]:
    """With times in ISO 8601."""
    return {k: v.isoformat() if isinstance(v, datetime) else v for k, v in record.items()}


def print_alerts(found: Sequence[Alerts]) -> None:
    incidents = [
        [
            i.id,
            one.monitor,
            subject(i.key),
            i.condition.severity,
            i.state,
            i.opened_period,
            i.closed_period,
            i.acked_by,
            moment(one.silenced_until(i)),
            i.condition.summary,
        ]
        for one in found
        for i in one.incidents
    ]
    headers = [">id", "monitor", "about", "severity", "state", "since", "closed", "taken by"]
    title = "Incidents" if incidents else "No incident is open."
    print_table(title, [*headers, "silenced until", "why"], incidents)
    if silences := [
        [number, one.monitor, s.scope, moment(s.until), s.actor, s.reason]
        for one in found
        for number, s in one.silences.items()
    ]:
        print_table("Silences", [">id", "monitor", "covers", "until", "by", "reason"], silences)
    undelivered = [p for one in found for p in one.undelivered]
    if waiting := [
        [p.channel, p.notification.title, moment(p.created_at), p.attempts, p.last_error]
        for p in undelivered
        if not p.refused_at
    ]:
        headers = ["channel", "message", "queued", ">attempts", "last error"]
        print_table("Undelivered", headers, waiting)
    if refused := [
        [p.channel, p.notification.title, moment(p.refused_at), p.last_error]
        for p in undelivered
        if p.refused_at
    ]:
        title = "Refused and set aside, until `psi alerts discard`"
        print_table(title, ["channel", "message", "refused", "why"], refused)
