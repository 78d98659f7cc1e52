"""Starting the prediction server, and stopping it cleanly."""

import asyncio
import signal
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvicorn

from handful.core.errors import HandfulError, option
from handful.core.listening import listening
from handful.core.machine import numpy_threads
from handful.core.notices import note, warn
from handful.server.app import build_app
from handful.server.guards import Rules
from handful.server.reloading import Served

# After a signal to stop, unfinished requests get a 503 at the first of these times, and their
# connections are closed at the second.
_SECONDS_TO_ANSWER, _SECONDS_TO_FINISH = 15, 18


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        app: Any = self.config.app
        asyncio.get_running_loop().call_later(_SECONDS_TO_ANSWER, app.state.batcher.give_up)
        await super().shutdown(sockets)


def run_server(folder: Path, host: str, port: int, rules: Rules, device: str) -> None:
    """Serve a model until Ctrl-C or SIGTERM, and then answer the requests under way."""
    if rules.api_key is not None and not rules.api_key.strip():
        raise HandfulError("The API key is empty. Give one, or leave it out to serve without.")
    if rules.most_waiting < rules.most_texts:
        raise HandfulError(f"A full request would not fit the queue. Raise {option('max_queue')}.")
    app = build_app(Served(folder, device), rules)
    # An access log would hold whatever a client put in its URL.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with listening(host, port) as listener:
        if not rules.local and not rules.api_key:
            warn("Anyone who can reach this port can use the model. Set HANDFUL_API_KEY.")
        # Uvicorn raises the signal again once it has finished.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # NumPy's threads would spin on the cores that the encoder needs.
        with suppress(KeyboardInterrupt), numpy_threads(1):
            address = f"[{host}]" if ":" in host else host
            note(f"Serving {folder} at http://{address}:{listener.getsockname()[1]}/")
            _Server(config).run([listener])
    note("Stopped.")
