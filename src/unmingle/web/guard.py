"""What every request must pass before it is looked at."""

import re
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_LARGEST_ORDER_BYTES = 1_000_000
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"content-security-policy", b"frame-ancestors 'none'"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


def size_in_words(size: int) -> str:
    return f"{size / 1e9:.3g} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


@dataclass
class Guard:
    """Lets in only the page's own requests, and no body past its limit."""

    app: ASGIApp
    upload_limit: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        await (self._refusal(scope) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Another site can point its own name at this machine, but cannot hide that name.
        if not _OWN_HOST.fullmatch(host):
            return PlainTextResponse("unmingle answers only as 127.0.0.1 or localhost", 403)
        origin = f"http://{host}"
        if (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
            or headers.get("origin", origin) != origin
            or not headers.get("referer", f"{origin}/").startswith(f"{origin}/")
        ):
            return PlainTextResponse("unmingle answers no other site; type its address in", 403)
        # The server reads no more than the stated length, so checking that enforces the limit.
        if "transfer-encoding" in headers:
            return PlainTextResponse("a request must state its length", 411)
        limit = self.upload_limit if scope["path"] == "/uploads" else _LARGEST_ORDER_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return PlainTextResponse(
                f"that is larger than the limit of {size_in_words(limit)}", 413
            )
        return None
