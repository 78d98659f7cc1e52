"""One request to a server that speaks OpenAI's chat protocol, and its reply."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from handful.core.errors import HandfulError, quoted, require_extra
from handful.teacher.failures import Cause, Failure, read_failure
from handful.teacher.options import KEY_VARIABLE, TIMEOUT_VARIABLE, TeacherOptions

_SECONDS = 60
_ENDPOINT = "/chat/completions"
# A shorter key is a placeholder, such as "none" or "ollama", which a right answer may contain.
_SHORTEST_SECRET = 8


class Completion(NamedTuple):
    text: str
    is_cut_off: bool


class Connection:
    """A client for the teacher's server, which keeps the key out of its replies and errors."""

    def __init__(self, options: TeacherOptions) -> None:
        require_extra("teacher", "A teacher", "httpx2")
        import httpx2

        self._key, self.seconds = _key_for(options), _timeout()
        address = urlsplit(options.url)
        path = address.path.rstrip("/").removesuffix(_ENDPOINT) + _ENDPOINT
        self._url = address._replace(path=path, fragment="").geturl()
        try:
            # No redirect is followed, and no proxy is used for an address on this computer.
            self._client = httpx2.Client(
                headers=_key_header(self._key, has_api_version=bool(address.query)),
                timeout=self.seconds,
                follow_redirects=False,
                trust_env=not options.is_local,
            )
        except (ValueError, ImportError, OSError, httpx2.InvalidURL):
            # The library's own message is not shown, since a proxy's address may hold a password.
            raise HandfulError(
                "The teacher cannot be asked with this computer's network settings. A proxy in "
                "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY must begin with http://, https:// or "
                "socks5://, and any SSL_CERT_FILE must hold certificates."
            ) from None

    def close(self) -> None:
        self._client.close()

    def send(self, request: Mapping[str, Any]) -> Completion:
        """Return the model's reply, or raise a `Failure`."""
        import httpx2

        try:
            response = self._client.post(self._url, json=request)
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            raise Failure(Cause.TIMEOUT, f"gave no answer within {self.seconds:g} s") from None
        except Exception as error:  # A proxy's library may raise errors of its own.
            reason = quoted(self._without_key(str(error) or type(error).__name__), 200)
            raise Failure(Cause.UNREACHABLE, f"cannot be reached: {reason}") from None
        body = response.text
        with suppress(ValueError, RecursionError):
            body = json.loads(response.content)
        body = self._without_key(body)
        if not response.is_success or (isinstance(body, dict) and body.get("error")):
            raise read_failure(response.status_code, response.headers, body)
        with suppress(AttributeError, LookupError, TypeError):
            choice = body["choices"][0]
            if choice.get("error") or choice.get("finish_reason") == "error":
                raise read_failure(response.status_code, response.headers, choice)
            # A reply that was filtered, or spent on thinking, may have no message at all.
            message = (
                choice.get("message", {}) if choice.get("finish_reason") else choice["message"]
            )
            text = _text_of(message.get("content"))
            return Completion(text, is_cut_off=choice.get("finish_reason") == "length")
        raise Failure(Cause.ADDRESS, "answered, but not in the chat protocol")

    def _without_key(self, value: Any) -> Any:
        """Replace the key in every string of a JSON value, because some servers repeat it."""
        if isinstance(value, dict):
            return {name: self._without_key(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._without_key(item) for item in value]
        if isinstance(value, str) and len(self._key) >= _SHORTEST_SECRET:
            return value.replace(self._key, "[key]")
        return value


def _text_of(content: Any) -> str:
    """Join the text of a message, which may be a list of parts with the thinking among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type", "text") == "text")
    return content if isinstance(content, str) else ""


def _key_header(key: str, has_api_version: bool) -> dict[str, str]:
    """Return the header that carries a key.

    Azure's addresses with a version take a key as `api-key`, and only a sign-in token as a bearer.
    """
    if not key:
        return {}
    is_sign_in_token = key.startswith("eyJ") and key.count(".") == 2
    if has_api_version and not is_sign_in_token:
        return {"api-key": key}
    return {"Authorization": f"Bearer {key}"}


def _key_for(options: TeacherOptions) -> str:
    """Return the key to send. OpenAI's key goes to no other server."""
    is_openai = options.url.startswith("https://api.openai.com/")
    usual = os.environ.get("OPENAI_API_KEY", "") if is_openai else ""
    key = os.environ.get(KEY_VARIABLE, usual).strip()
    if not (key.isascii() and key.isprintable()):
        raise HandfulError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    return key


def _timeout() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE, str(_SECONDS))
    with suppress(ValueError):
        if 0 < float(text) < 86_400:
            return float(text)
    raise HandfulError(f"{TIMEOUT_VARIABLE} is {quoted(text)}. Set it to a number of seconds.")
