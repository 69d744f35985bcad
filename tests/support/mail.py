"""An SMTP server on loopback that keeps what it is sent."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.postgres import free_port


@dataclass
class Mailbox:
    port: int = field(default_factory=free_port)
    password: str = "mail-Secret-5521"
    received: list = field(default_factory=list)
    #: Replies to give before it goes back to accepting.
    refusals: list = field(default_factory=list)

    #: The reply for each address that is turned away.
    unwelcome: dict = field(default_factory=dict)
    #: (address, subject) of each copy, in order.
    copies: list = field(default_factory=list)

    def url(self, recipients="to=risk@example.com"):
        return (
            f"mailto://robot:{self.password}@127.0.0.1:{self.port}"
            f"?smtp=127.0.0.1&from=psi@example.com&{recipients}"
        )

    def subjects(self, address):
        return [subject for to, subject in self.copies if to == address]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.unwelcome:
            envelope.rcpt_tos.append(address)
        return self.unwelcome.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            return self.refusals.pop(0)
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        self.copies += [(to, self.received[-1]["Subject"]) for to in envelope.rcpt_tos]
        return "250 OK"

    def authenticate(self, server, session, envelope, mechanism, login):
        return AuthResult(success=login.password.decode() == self.password, handled=False)


@contextmanager
def serving_mail():
    mailbox = Mailbox()
    controller = Controller(
        mailbox,
        hostname="127.0.0.1",
        port=mailbox.port,
        server_hostname="localhost",
        authenticator=mailbox.authenticate,
        auth_require_tls=False,
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
