"""Caps request bodies. Django spools a whole body to disk before any view can refuse it."""

from collections.abc import Awaitable, Callable
from typing import Any

MOST_BODY_BYTES = 64 * 2**20
REFUSAL = (
    b"This is more than the limit of 64 MB for one request. Larger files go through the resumable upload."
)

Application = Callable[[Any, Any, Any], Awaitable[None]]


def limit_body(application: Application) -> Application:
    async def limited(scope: Any, receive: Any, send: Any) -> None:
        received = 0

        async def refuse() -> None:
            headers = [(b"content-type", b"text/plain"), (b"connection", b"close")]
            await send({"type": "http.response.start", "status": 413, "headers": headers})
            await send({"type": "http.response.body", "body": REFUSAL})

        async def receive_up_to_limit() -> Any:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received <= MOST_BODY_BYTES:
                return message
            await refuse()
            return {"type": "http.disconnect"}

        if int(dict(scope["headers"]).get(b"content-length", 0)) > MOST_BODY_BYTES:
            await refuse()
        else:
            await application(scope, receive_up_to_limit, send)

    return limited
