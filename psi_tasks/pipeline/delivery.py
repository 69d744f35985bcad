"""Sends what is in the outbox, at least once: each channel in order, and all channels at once."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from psi_tasks.alerts import messages
from psi_tasks.alerts.messages import Notification
from psi_tasks.alerts.telling import routes
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.core.periods import Period
from psi_tasks.core.redaction import redact
from psi_tasks.pipeline import alerting
from psi_tasks.pipeline.job import Job
from psi_tasks.store import outbox

if TYPE_CHECKING:
    from psi_tasks.alerts.channels import Sender

#: The seconds before each retry.
BACK_OFF = (1, 2, 4)


def deliver(job: Job) -> int:
    """Returns how many messages were sent. Raises PsiError if any is still undelivered."""
    names = dict.fromkeys(waiting.channel for waiting in _pending(job))
    if not names:
        return 0
    job.progress(f"Notifying {', '.join(names)}")
    sent: list[str] = []
    problems = _on_each(job, names, lambda name, sender: _drain(job, name, sender, sent))
    if problems:
        raise PsiError(
            f"{' '.join(problems.values())} Nothing is lost: what is undelivered goes out "
            f"with the next run, or with `psi alerts deliver {job.name}`."
        )
    return len(sent)


def page_failure(job: Job, period: Period, reason: str) -> list[str]:
    """Tell the channels, once, that a run failed. Returns what went wrong in doing so."""
    try:
        alerting.record_failure(job, period, reason)
    except PsiError as error:
        problems = [str(error), *_page_directly(job, period, reason)]
        return [problem for problem in problems if problem != reason]
    try:
        deliver(job)
    except PsiError as error:
        return [str(error)]
    return []


def send_now(
    job: Job, names: Iterable[str], message_for: Callable[[str], Notification]
) -> dict[str, str]:
    """Send past the outbox. Returns what went wrong, by channel."""

    def send(name: str, sender: "Sender | PsiError") -> None:
        _send(job, sender, message_for(name), lambda error: None)

    return _on_each(job, names, send)


def _page_directly(job: Job, period: Period, reason: str) -> list[str]:
    """Without the store there is no outbox, but a monitor that is down must not be silent."""
    try:
        context = messages.Context(job.name, job.monitor, str(period), {})
    except ConfigError:  # Nor is it known whom to tell. The caller has this error already.
        return []
    message = messages.unrecorded_failure(context, redact(reason))
    return list(send_now(job, routes(job.monitor), lambda _: message).values())


def _on_each(
    job: Job, names: Iterable[str], work: Callable[[str, "Sender | PsiError"], None]
) -> dict[str, str]:
    """A thread for each channel. Returns what went wrong, by channel."""
    # URLs are looked up in this thread, as an Airflow task's connections must be.
    senders = {name: _sender(job, name) for name in names}
    with ThreadPoolExecutor(len(senders) or 1) as pool:
        started = {name: pool.submit(work, name, sender) for name, sender in senders.items()}
    problems = {}
    for name, future in started.items():
        try:
            future.result()
        except PsiError as error:
            problems[name] = str(error)
    return problems


def _sender(job: Job, name: str) -> "Sender | PsiError":
    """The channel, or why it cannot be used, which then counts as a failed attempt."""
    from psi_tasks.alerts import channels

    if channel := job.project.settings.channels.get(name):
        try:
            return channels.check(name, channel)
        except PsiError as error:
            return error
    return ConfigError(
        f"Channel {name!r} is no longer in settings.yaml. Restore it, or drop its messages with "
        f"`psi alerts discard {job.name} {name}`."
    )


def _drain(job: Job, name: str, sender: "Sender | PsiError", sent: list[str]) -> None:
    """It stops at the first message that fails, so that a resolve never overtakes its trigger."""
    with job.store.exclusive(f"deliver {job.name} {name}"):
        # Read under the lock: another run may have sent these meanwhile.
        for message in (p.notification for p in _pending(job) if p.channel == name):
            _send(job, sender, message, partial(_record, job, message))
            sent.append(message.id)


def _send(
    job: Job,
    sender: "Sender | PsiError",
    message: Notification,
    record: Callable[[str | None], None],
) -> None:
    """Raises the last attempt's error. A channel that hangs uses up its time, and gets one."""
    from psi_tasks.alerts import channels

    if isinstance(sender, PsiError):
        record(str(sender))
        raise sender
    deadline = time.monotonic() + sender.seconds
    for wait in (*BACK_OFF, None):
        try:
            channels.send(sender, message)
        except PsiError as error:
            record(str(error))
            if wait is None or time.monotonic() >= deadline:
                raise
            job.clock.sleep(wait)
        else:
            record(None)
            return


def _record(job: Job, message: Notification, error: str | None) -> None:
    with job.store.write(job.name) as connection:
        outbox.record_attempt(connection, message.id, error, job.clock.now())


def _pending(job: Job) -> list[outbox.Pending]:
    with job.store.read() as connection:
        return outbox.pending(connection, job.name)
