"""Sends the file that a view has named, with range requests and without holding it in memory."""

from collections.abc import Awaitable, Callable
from urllib.parse import unquote

from starlette.datastructures import MutableHeaders
from starlette.responses import FileResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from classroom.sending import SEND_FILE_HEADER


def sending_files(application: Callable[..., Awaitable[None]]) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        file: FileResponse | None = None

        async def intercept(message: Message) -> None:
            nonlocal file
            if message["type"] == "http.response.start":
                headers = MutableHeaders(raw=[(name.lower(), value) for name, value in message["headers"]])
                if path := headers.get(SEND_FILE_HEADER):
                    del headers[SEND_FILE_HEADER], headers["content-length"]
                    file = FileResponse(unquote(path), headers=headers)
            if file is None:
                await send(message)

        await application(scope, receive, intercept)
        if file:
            await file(scope, receive, send)

    return answer
