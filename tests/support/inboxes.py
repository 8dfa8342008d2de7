"""A real mail server and a real webhook on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from controller.demo.embedded_broker import free_port
from tests.support.servers import eventually


class Webhook:
    """Each path is an inbox. A path in `refusing` answers 503, and one in `hanging` does not answer.

    One in `mute` takes the message and hangs up.
    """

    def __init__(self):
        self._received, self.refusing, self.hanging, self._closed = [], set(), set(), threading.Event()
        self.mute, webhook = set(), self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                name, message = self.path.strip("/"), json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if name in webhook.hanging:
                    webhook._closed.wait()
                    return
                if accepted := name not in webhook.refusing:
                    webhook._received.append((name, message))
                if name in webhook.mute:
                    return
                self.send_response(200 if accepted else 503)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, name="desk"):
        return f"json://127.0.0.1:{self._server.server_port}/{name}"

    def messages(self, name="desk"):
        return [message for inbox, message in self._received if inbox == name]

    def titles(self, name="desk"):
        return [message["title"] for message in self.messages(name)]

    def wait_for(self, words, name="desk"):
        def found():
            return [each for each in self.messages(name) if words in f"{each['title']}\n{each['message']}"]

        return eventually(found, f"{name} to be sent {words!r}")[-1]


class MailServer:
    """It knows no mailbox named `nobody`."""

    def __init__(self):
        self.mail = []
        self._controller = Controller(self, "127.0.0.1", free_port(), server_hostname="localhost")

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def url(self, *names):
        to = ",".join(f"{name}@example.org" for name in names)
        return f"mailto://127.0.0.1:{self._controller.port}?from=curbwise@example.org&to={to}"

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address.startswith("nobody@"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.mail.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"
