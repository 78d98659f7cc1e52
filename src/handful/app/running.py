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

# A browser keeps unsent changes under the port, so a restart should find the same one.
_USUAL_PORTS = range(8765, 8785)
# A solve waits for a turn after each NumPy call, which beside a fit adds up at Python's usual 5 ms.
_TURN_SECONDS = 0.0005


def run_workbench(
    workspace: Workspace, port: int | None, opens_browser: bool, announce: Callable[[str], None]
) -> None:
    """Serve the page until Ctrl-C."""
    listener = _listen(port)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    address = f"http://127.0.0.1:{port}/?token={token}"
    config = uvicorn.Config(
        build_app(workspace, token, port),
        access_log=False,
        log_level="critical",  # a fault is logged where it is met, and a cancelled request is none
        ws="none",
        lifespan="off",
        proxy_headers=False,
        timeout_graceful_shutdown=3,
    )
    sys.setswitchinterval(_TURN_SECONDS)
    # Uvicorn raises the signal again once it has finished.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The page shows what there is to say of the work, in its own words.
    with listener, suppress(KeyboardInterrupt), suppress_notices(), shown_by(silent):
        announce(address)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    for usual in _USUAL_PORTS if port is None else ():
        with suppress(HandfulError):
            return listening("127.0.0.1", usual)
    return listening("127.0.0.1", port or 0)
