"""Listening, and stopping cleanly."""

import asyncio
import signal
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvicorn

from handful.core.errors import HandfulError, option
from handful.core.machine import numpy_threads
from handful.core.notices import note, warn
from handful.server.app import build_app
from handful.server.guards import Rules
from handful.storage.manifest import model_id
from handful.workflow.load import load_model

_SECONDS_TO_ANSWER, _SECONDS_TO_FINISH = 15, 18


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        app: Any = self.config.app
        asyncio.get_running_loop().call_later(_SECONDS_TO_ANSWER, app.state.batcher.give_up)
        await super().shutdown(sockets)


def run_server(folder: Path, host: str, port: int, rules: Rules, device: str) -> None:
    """Until Ctrl-C or SIGTERM, after which the requests under way are still answered."""
    if rules.api_key is not None and not rules.api_key.strip():
        raise HandfulError("The API key is empty. Give one, or leave it out to serve without.")
    if rules.most_waiting < rules.most_texts:
        raise HandfulError(f"A full request would not fit the queue. Raise {option('max_queue')}.")
    app = build_app(load_model(folder, device), model_id(folder), rules)
    # An access log would hold whatever a client put in its URL.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with _listening(host, port) as listener:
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


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise HandfulError(
            f"Cannot listen on {host}, port {port} ({error.strerror or error}). Choose another "
            f"{option('host')} or {option('port')}."
        ) from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
