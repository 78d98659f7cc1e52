"""A socket for a server."""

import socket

from handful.core.errors import HandfulError, option


def listening(host: str, port: int) -> socket.socket:
    """Return a socket that listens on this host and port, or explain why there can be none."""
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
