"""What people said and did."""

from psi_tasks.core.words import clipped, counted, few
from psi_tasks.report import record
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.questions.answer import LONGEST, MOST, Answer, Item


def of_record(dossier: Dossier) -> Answer:
    still_open = dossier.open_incidents
    text = f"{counted(len(still_open), 'incident')} open" if still_open else "No incident is open"
    if still_open:
        taken = sum(bool(incident.acked_by) for incident in still_open)
        quiet = sum(bool(dossier.silences_of(incident)) for incident in still_open)
        text += f": {taken or 'none'} acknowledged, {quiet or 'none'} silenced"
    entries = record.entries(dossier)
    if restated := {entry.period for entry in entries if not entry.actor}:
        text += f". {counted(len(restated), 'period')} restated"
    if withdrawn := dossier.health.withdrawn:
        text += f". Withdrawn: {few(list(map(str, withdrawn)))}"
    said = [entry for entry in entries if entry.actor]
    items = [
        Item(e.heading + (f", for {e.period}" if e.period else ""), clipped(e.text, LONGEST))
        for e in said[:MOST]
    ]
    if len(said) > MOST:
        text += f". The last {MOST} of {len(said):,} notes and acts"
    return Answer(None, f"{text}." if said else f"{text}. Nobody has left a note.", items)
