"""Sends what is in the outbox, at least once: each channel in order, and all channels at once."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from psi_tasks.alerts import messages
from psi_tasks.alerts.letters import Letter, shortfall
from psi_tasks.alerts.messages import Notification
from psi_tasks.alerts.telling import routes
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.core.periods import Period
from psi_tasks.core.redaction import redact
from psi_tasks.pipeline import alerting
from psi_tasks.pipeline.job import Job
from psi_tasks.store import outbox
from psi_tasks.store.transactions import SilentStoreError

if TYPE_CHECKING:
    from psi_tasks.alerts.channels import Sender


def deliver(job: Job) -> int:
    """Returns how many messages were sent. Raises PsiError if one still waits, or is refused."""
    try:
        names = dict.fromkeys(p.channel for p in _pending(job) if p.letter.may_be_sent)
        if not names:
            return 0
        job.progress(f"Notifying {', '.join(names)}")
        tried = _on_each(job, names, partial(_drain, job))
    except SilentStoreError as error:
        # The outbox may hold a page, and cannot be read.
        raise PsiError(" ".join([str(error), *_page_directly(job, None, str(error))])) from None
    if problem := shortfall(job.name, tried):
        raise PsiError(problem)
    return sum(letter.delivered for letters in tried.values() for letter in letters)


def page_failure(job: Job, period: Period, reason: str) -> list[str]:
    """Tell the channels, once, that a run failed. Returns what went wrong in doing so."""
    try:
        alerting.record_failure(job, period, reason)
    except PsiError as error:
        is_the_reason = reason.startswith(str(error).partition(": ")[0])
        return [*([] if is_the_reason else [str(error)]), *_page_directly(job, period, reason)]
    try:
        deliver(job)
    except PsiError as error:
        return [str(error)]
    return []


def send_now(
    job: Job, names: Iterable[str], message_for: Callable[[str], Notification]
) -> dict[str, str]:
    """Send past the outbox. Returns what went wrong, by channel."""
    from psi_tasks.alerts.courier import carry

    def send(name: str, sender: "Sender | PsiError") -> list[Letter]:
        return carry(sender, [Letter(message_for(name))], lambda _: None, job.clock.sleep)

    tried = _on_each(job, names, send)
    return {name: one.error for name, letters in tried.items() for one in letters if one.error}


def _page_directly(job: Job, period: Period | None, reason: str) -> list[str]:
    """Without the store there is no outbox, but a monitor that is down must not be silent."""
    try:
        context = messages.Context(job.name, job.monitor, str(period or job.last_complete()), {})
    except ConfigError:  # Nor is it known whom to tell. The caller has this error already.
        return []
    message = messages.unrecorded_failure(context, redact(reason))
    return list(send_now(job, routes(job.monitor), lambda _: message).values())


def _on_each(
    job: Job, names: Iterable[str], work: Callable[[str, "Sender | PsiError"], list[Letter]]
) -> dict[str, list[Letter]]:
    """A thread for each channel."""
    # URLs are looked up in this thread, as an Airflow task's connections must be.
    senders = {name: _sender(job, name) for name in names}
    with ThreadPoolExecutor(len(senders) or 1) as pool:
        started = {name: pool.submit(work, name, sender) for name, sender in senders.items()}
    return {name: future.result() for name, future in started.items()}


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


def _drain(job: Job, name: str, sender: "Sender | PsiError") -> list[Letter]:
    from psi_tasks.alerts.courier import carry

    with job.store.exclusive(f"deliver {job.name} {name}"):
        # Read under the lock: another run may have sent these meanwhile.
        letters = [p.letter for p in _pending(job) if p.channel == name]
        return carry(sender, letters, partial(_record, job), job.clock.sleep)


def _record(job: Job, letters: Sequence[Letter]) -> None:
    with job.store.write(job.name) as connection:
        for letter in letters:
            outbox.record(connection, letter, job.clock.now())


def _pending(job: Job) -> list[outbox.Pending]:
    with job.store.read() as connection:
        return outbox.pending(connection, job.name)
