"""A server on loopback that speaks the chat protocol, and answers as a test wishes."""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tiny import WORDS


def by_words(text):
    """Return the right label of a tiny text."""
    votes = Counter(y for y, words in WORDS.items() for word in text.split() if word in words)
    return max(votes, key=votes.get, default="")


def completion(content, finish_reason="stop", **more):
    """Return the status and body of a reply."""
    message = {"role": "assistant", "content": content, **more}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


class Request(NamedTuple):
    text: str
    body: dict
    headers: Message
    path: str


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = re.sub(r"^<text>\n|\n</text>$", "", body["messages"][-1]["content"])
        request = Request(text, body, self.headers, self.path)
        self.server.heard.append(request)
        reply = self.server.respond(request)
        if not isinstance(reply, tuple):
            reply = (200, reply) if isinstance(reply, bytes) else completion(reply)
        status, content = reply
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Location", f"{self.server.url}/elsewhere")
            for name, value in self.server.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )

    def log_message(self, *_):
        pass


@contextmanager
def teacher_server():
    """Run a server that records each request in `heard`, and answers with its `reply`.

    `reply` takes a text, and returns words, raw bytes, or a status with a body. Replace `respond`
    instead to see the whole request.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.reply = [], by_words
        server.respond = lambda request: server.reply(request.text)
        server.headers = {"Retry-After-Ms": "1"}
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.flags = "--teacher", "wise", "--teacher-url", server.url
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
