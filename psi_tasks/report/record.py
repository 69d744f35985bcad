"""What people said and did, and which results were replaced, in words."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby, pairwise
from typing import NamedTuple

from psi_tasks.alerts.silences import Silence
from psi_tasks.core.checks import kind_of
from psi_tasks.core.digests import rules_differ
from psi_tasks.core.runs import Revision
from psi_tasks.core.words import counted, few
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.wording import MARKS
from psi_tasks.store.incidents import Event, Record

#: The events that a reader of the results needs. The workbook has the others too.
_ACTS = {
    "noted": "Note",
    "acked": "Acknowledged",
    "silenced": "Silenced",
    "unsilenced": "Silence ended",
    "withdrawn": "Withdrawn",
    "reinstated": "Reinstated",
    "accepted": "Volume accepted",
    "renamed": "Renamed",
    "retired": "Retired",
}


class Entry(NamedTuple):
    at: datetime
    what: str
    period: str | None
    #: None for what a run did.
    actor: str | None
    text: str

    @property
    def heading(self) -> str:
        by = f" by {self.actor}" if self.actor else ""
        return f"{self.what}{by} on {self.at.astimezone(UTC):%Y-%m-%d}"


class Restatement(NamedTuple):
    earlier: Revision
    later: Revision

    @property
    def changed(self) -> str:
        old, new = self.earlier.run, self.later.run
        changed = {
            "baseline": old.baseline_digest != new.baseline_digest,
            "rules": rules_differ(old.rules, new.rules),
            "counts or verdicts": old.result_digest != new.result_digest,
        }
        return ", ".join(what for what, did in changed.items() if did)


def restatements(dossier: Dossier) -> Iterator[Restatement]:
    by_period = sorted(dossier.revisions, key=lambda r: (r.run.period, r.number))
    for _, revisions in groupby(by_period, lambda revision: revision.run.period):
        yield from map(Restatement._make, pairwise(revisions))


def entries(dossier: Dossier) -> list[Entry]:
    """Newest first. One act on many incidents is one entry."""
    subjects = {incident.id: _subject(incident) for incident in dossier.incidents}
    acts = (event for event in dossier.events if event.event in _ACTS)
    found = list(map(_restated, restatements(dossier)))
    for (name, at, period, actor, note), events in groupby(acts, _act):
        about = [subjects[event.incident_id] for event in events if event.incident_id]
        which = few(about) if len(about) <= 3 else counted(len(about), "incident")
        text = f"{note} ({which})" if note and which else note or which
        found.append(Entry(at, _ACTS[name], period, actor, text))
    return sorted(found, key=lambda entry: entry.at)[::-1]


def _act(event: Event) -> tuple[str, datetime, str | None, str | None, str | None]:
    return event.event, event.happened_at, event.period, event.actor, event.note


def _subject(incident: Record) -> str:
    segment, feature, check = incident.key
    return " in ".join(filter(None, (kind_of(check).label, feature, segment)))


def _restated(restatement: Restatement) -> Entry:
    old, new = (
        f"revision {r.number} ({MARKS[r.run.status][1].lower()}, {counted(r.run.rows, 'row')})"
        for r in restatement
    )
    run, changed = restatement.later.run, restatement.changed
    text = f"{new.capitalize()} replaced {old}." + (f" Changed: {changed}." if changed else "")
    return Entry(run.scanned_at, "Restated", str(run.period), None, text)


def ack_notes(events: Sequence[Event]) -> dict[int | None, str | None]:
    """By incident, the note of its last acknowledgement."""
    return {event.incident_id: event.note for event in events if event.event == "acked"}


def acknowledged(incident: Record, note: str | None) -> str | None:
    if not incident.acked_at:
        return None
    said = f"Acknowledged by {incident.acked_by} on {incident.acked_at:%Y-%m-%d}"
    return f"{said}: {note}" if note else said


def silenced(silence: Silence) -> str:
    return f"Silenced until {silence.until:%Y-%m-%d %H:%M %Z} by {silence.actor}: {silence.reason}"


def ending(incident: Record) -> str:
    """How an incident ended, as known today."""
    return {
        "open": f"Still open; last seen in {incident.last_period}",
        "resolved": f"Resolved: back within limits in {incident.closed_period}",
        "superseded": f"Superseded in {incident.closed_period}: the baseline or what is watched "
        "changed. It was not seen to recover",
    }[incident.state]
