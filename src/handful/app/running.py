"""Starting the workbench on loopback, and stopping it."""

import mimetypes
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from handful.app.application import build_app
from handful.core.errors import HandfulError
from handful.core.listening import listening
from handful.core.notices import suppress_notices
from handful.core.progress import shown_by, silent
from handful.workbench.workspace import Workspace

# A browser stores unsent changes by port, so a restart should come back on the same one.
_USUAL_PORTS = range(8765, 8785)
# A solve waits for the interpreter's lock after each NumPy call. While a fit runs in another
# thread, those waits add up at Python's usual switch interval of 5 ms.
_SWITCH_SECONDS = 0.0005


def run_workbench(
    workspace: Workspace, port: int | None, opens_browser: bool, announce: Callable[[str], None]
) -> None:
    """Serve the page until Ctrl-C."""
    listener = _listen(port)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may name another type.
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    address = f"http://127.0.0.1:{port}/?token={token}"
    config = uvicorn.Config(
        build_app(workspace, token, port),
        access_log=False,
        # `message_of` logs the real faults, and Uvicorn would also log each cancelled request.
        log_level="critical",
        ws="none",
        lifespan="off",
        proxy_headers=False,
        timeout_graceful_shutdown=3,
    )
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Uvicorn raises the signal again once it has finished.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The page shows notices and progress, so they are kept off the terminal.
    with listener, suppress(KeyboardInterrupt), suppress_notices(), shown_by(silent):
        announce(address)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    """Listen on this port or, if it is None, on the first usual port that is free, or any other."""
    if port is None:
        for usual in _USUAL_PORTS:
            with suppress(HandfulError):
                return listening("127.0.0.1", usual)
    return listening("127.0.0.1", port or 0)
