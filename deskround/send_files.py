"""Sends the file that a view has named, with range requests and without holding it in memory."""

from collections.abc import Awaitable, Callable
from urllib.parse import unquote

import requests
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from classroom.core.sending import SEND_FILE_HEADER, SEND_URL_HEADER
from reid.video.remote import TIMEOUT_SECONDS

CHUNK_BYTES = 256 * 2**10


def sending_files(application: Callable[..., Awaitable[None]]) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        named: MutableHeaders | None = None

        async def intercept(message: Message) -> None:
            nonlocal named
            if message["type"] == "http.response.start":
                headers = MutableHeaders(raw=[(name.lower(), value) for name, value in message["headers"]])
                if SEND_FILE_HEADER in headers or SEND_URL_HEADER in headers:
                    named = headers
            if named is None:
                await send(message)

        await application(scope, receive, intercept)
        if named is None:
            return
        path, url = named.get(SEND_FILE_HEADER), named.get(SEND_URL_HEADER, "")
        del named[SEND_FILE_HEADER], named[SEND_URL_HEADER], named["content-length"]
        if path:
            await FileResponse(unquote(path), headers=named)(scope, receive, send)
        else:
            await _relay(url, named, scope, receive, send)

    return answer


async def _relay(url: str, headers: MutableHeaders, scope: Scope, receive: Receive, send: Send) -> None:
    """The browser never gets the link, which would go on working after a withdrawal."""
    wanted = {name: value for name, value in Headers(scope=scope).items() if name == "range"}
    stored = await run_in_threadpool(requests.get, url, headers=wanted, stream=True, timeout=TIMEOUT_SECONDS)
    with stored:
        if not stored.ok:
            await Response(status_code=416 if stored.status_code == 416 else 503)(scope, receive, send)
            return
        sizes = {name: stored.headers.get(name) for name in ("content-length", "content-range")}
        headers.update({"accept-ranges": "bytes", **{name: value for name, value in sizes.items() if value}})
        chunks = () if scope["method"] == "HEAD" else stored.iter_content(CHUNK_BYTES)
        await StreamingResponse(chunks, stored.status_code, headers)(scope, receive, send)
