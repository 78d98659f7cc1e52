"""The guard that admits only the holder of the token, and only from the workbench's own page."""

import hmac

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Private:
    """Middleware that checks each request's host, origin and token, and adds security headers."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        # The name has the port in it, because a browser sends a host's cookies to all of its ports.
        self._cookie = f"handful-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["type"] == "http":
            responder = self._intercept(HTTPConnection(scope)) or self._app
            await responder(scope, receive, with_headers)
        elif scope["type"] == "websocket":  # The page opens none.
            await send({"type": "websocket.close"})

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """Return a refusal or a redirect, or None if the request may pass."""
        host = request.headers.get("host", "")
        origin = f"http://{host}"
        if host not in self._hosts or request.headers.get("origin", origin) != origin:
            reason = "The workbench answers only its own page, at the address that it printed."
            return PlainTextResponse(reason, 403)
        if request.url.path == "/" and self._is_token(request.query_params.get("token")):
            # The redirect takes the token out of the address bar.
            reply = RedirectResponse("/", 303)
            reply.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
            return reply
        if not self._is_token(request.cookies.get(self._cookie)):
            reason = "Open the address that `handful label` printed, with its token."
            return PlainTextResponse(reason, 401)
        site = request.headers.get("sec-fetch-site")
        if request.url.path != "/" and site in ("same-site", "cross-site"):
            return PlainTextResponse("The workbench answers only its own page.", 403)
        return None

    def _is_token(self, given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), self._token.encode())
