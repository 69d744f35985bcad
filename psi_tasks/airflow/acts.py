"""What the plugin's forms ask for. Each act is the pipeline's, as on the command line."""

from typing import Literal

from pydantic import BaseModel

from psi_tasks.alerts.silences import Silence
from psi_tasks.config.strict import parse_duration
from psi_tasks.core.errors import ConfigError
from psi_tasks.pipeline import oncall
from psi_tasks.pipeline.job import Job

LONGEST_TEXT = 2000
DURATIONS = {"2h": "2 hours", "12h": "12 hours", "1d": "1 day", "3d": "3 days", "1w": "1 week",
             "31d": "31 days", "92d": "3 months"}  # fmt: skip
DONE = {
    "ack": "Acknowledged.",
    "silence": "Silenced.",
    "unsilence": "The silence has ended.",
    "note": "The note is added.",
}


class Act(BaseModel):
    action: Literal["ack", "silence", "unsilence", "note"]
    incident: list[int] = []
    silence: list[int] = []
    period: str = ""
    text: str = ""
    duration: str = "1d"


def perform(job: Job, act: Act, actor: str) -> None:
    text = act.text.replace("\r\n", "\n").strip()
    if len(text) > LONGEST_TEXT or "\0" in text:
        raise ConfigError(f"Write plain text of at most {LONGEST_TEXT:,} characters.")
    if act.action == "note" and act.period:
        oncall.note(job, job.stored_period(act.period), actor, text)
    elif not (act.silence if act.action == "unsilence" else act.incident):
        raise ConfigError("Nothing is selected, so nothing was changed.")
    elif act.action == "unsilence":
        oncall.unsilence(job, act.silence, actor)
    elif act.action == "ack":
        oncall.acknowledge(job, act.incident, actor, text or None)
    elif act.action == "note":
        oncall.note(job, act.incident, actor, text)
    elif not text or act.duration not in DURATIONS:
        raise ConfigError("A silence needs a reason and one of the listed lengths.")
    else:
        until = job.clock.now() + parse_duration(act.duration)
        oncall.silence_incidents(job, act.incident, Silence(until, reason=text, actor=actor))
