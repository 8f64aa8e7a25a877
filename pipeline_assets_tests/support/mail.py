"""A real SMTP server on loopback, which asks for a password."""

import io
from email import message_from_bytes, policy

import openpyxl
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from pipeline_assets_tests.support.waiting import free_port

PASSWORD = "s3cret-w0rd"


class MailServer:
    def __init__(self):
        self.messages, self.refused = [], set()
        self._controller = Controller(
            self,
            hostname="127.0.0.1",
            port=free_port(),
            server_hostname="localhost",
            auth_require_tls=False,
            authenticator=lambda *given: AuthResult(
                success=given[-1].password == PASSWORD.encode(), handled=False
            ),
        )
        self._controller.start()

    def url(self, to="boss@example.com", password=PASSWORD):
        host = f"127.0.0.1:{self._controller.port}"
        return f"mailto://robot:{password}@{host}?from=robot@example.com&to={to}"

    def close(self):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def text_of(message):
    return message.get_body(("plain",)).get_content()


def workbook_of(message):
    (attachment,) = message.iter_attachments()
    return openpyxl.load_workbook(io.BytesIO(attachment.get_content()))
