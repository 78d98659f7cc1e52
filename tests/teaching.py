"""A server on loopback that speaks the chat protocol, and answers as a test wishes."""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tiny import WORDS


def by_words(text):
    """The right label of a tiny text."""
    votes = Counter(y for y, words in WORDS.items() for word in text.split() if word in words)
    return max(votes, key=votes.get, default="")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = re.sub(r"^<text>\n|\n</text>$", "", body["messages"][-1]["content"])
        self.server.heard.append((text, body, self.headers))
        said, status = self.server.reply(text), 200
        if isinstance(said, tuple):
            status, said = said
        elif not isinstance(said, bytes):
            said = {"choices": [{"message": {"content": said}, "finish_reason": "stop"}]}
        content = said if isinstance(said, bytes) else json.dumps(said).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.send_header("Location", f"{self.server.url}/elsewhere")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def teacher_server():
    """Its `reply` gives words, raw bytes, or a status with a body. `heard` has each request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.reply = [], by_words
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.flags = "--teacher", "wise", "--teacher-url", server.url
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
