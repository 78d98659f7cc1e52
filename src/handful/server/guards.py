"""The checks of a request's host, API key and size, made before its body is parsed."""

import hmac
import ipaddress
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OPEN_PATHS = ("/", "/health", "/docs", "/openapi.json")


@dataclass(frozen=True)
class Rules:
    api_key: str | None
    most_bytes: int
    most_texts: int
    most_waiting: int
    local: bool  # whether the server listens on loopback alone
    shows_examples: bool = False  # whether an explanation may quote the nearest examples


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guards:
    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self._app, self._rules = app, rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (fault := self._fault(scope["path"], Headers(scope=scope))):
            reply = JSONResponse({"detail": fault.detail}, fault.status_code, fault.headers)
            await reply(scope, receive, send)
            return
        size = 0

        # A body that comes in chunks states no length, so it is measured as it arrives.
        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self._rules.most_bytes:
                raise self._too_large()
            return message

        await self._app(scope, receive_within_limit, send)

    def _fault(self, path: str, headers: Headers) -> HTTPException | None:
        """Return the error with which to refuse a request, or None if it may pass."""
        rules, host = self._rules, headers.get("host", "localhost")
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        # A web page can point its own name at loopback, and so reach a server that has no key.
        if rules.local and not rules.api_key and not is_loopback(name):
            return HTTPException(
                400, "Ask for localhost. Behind a proxy that keeps the Host header, set an API key."
            )
        if rules.api_key and path not in _OPEN_PATHS:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            given = headers.get("x-api-key") or (token if scheme.lower() == "bearer" else "")
            if not hmac.compare_digest(given.encode("latin-1"), rules.api_key.encode()):
                advice = 'The API key is missing or wrong. Send "Authorization: Bearer KEY".'
                return HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        return self._too_large() if length.isdigit() and int(length) > rules.most_bytes else None

    def _too_large(self) -> HTTPException:
        most = self._rules.most_bytes
        return HTTPException(413, f"The body is over {most:,} bytes. Send fewer or shorter texts.")
