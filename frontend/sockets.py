"""Tells a lesson's page how its jobs are getting on. It reads the job rows, so it needs no channel layer."""

import asyncio
import logging
from typing import Any
from urllib.parse import urlsplit

from channels.auth import get_user
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.routing import URLRouter
from channels.security.websocket import AllowedHostsOriginValidator, WebsocketDenier
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.urls import path, re_path

from classroom.access.rules import allowed
from classroom.api.jobs import JobSerializer
from classroom.models.jobs import Job
from classroom.models.lessons import Lesson

POLL_SECONDS = 0.5

logger = logging.getLogger(__name__)


class ProgressConsumer(AsyncJsonWebsocketConsumer):
    watcher: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        headers = dict(self.scope["headers"])
        # Cookies go to every port of a host, so another site on this machine must be told apart by its port.
        if urlsplit(headers.get(b"origin", b"")).netloc != headers.get(b"host") or await self.jobs() is None:
            await self.close()
            return
        await self.accept()
        self.watcher = asyncio.create_task(self.watch())

    async def disconnect(self, code: int) -> None:
        if self.watcher:
            self.watcher.cancel()

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        """The page has nothing to say."""

    async def watch(self) -> None:
        sent = None
        while (jobs := await self.jobs()) is not None:
            if jobs != sent:
                await self.send_json({"jobs": jobs})
                sent = jobs
            await asyncio.sleep(POLL_SECONDS)
        await self.close()

    async def jobs(self) -> list[Any] | None:
        """None once the user has signed out or lost the lesson. Both are asked afresh each time."""
        scope: Any = self.scope
        session = SessionStore(scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        try:
            user = await get_user({**scope, "session": session})
            return await database_sync_to_async(_jobs_of)(user, scope["url_route"]["kwargs"]["pk"])
        except Exception:
            # The page opens a closed socket again, but would wait for ever on a silent one.
            logger.exception("A lesson's progress could not be read")
            return None


def _jobs_of(user: Any, lesson_id: int) -> list[Any] | None:
    if not allowed(user, Lesson).filter(pk=lesson_id).exists():
        return None
    jobs = allowed(user, Job).filter(lesson=lesson_id)
    return list(JobSerializer(jobs, many=True, context={"user": user}).data)


routes: list[Any] = [
    path("ws/lessons/<int:pk>/", ProgressConsumer.as_asgi()),
    re_path("", WebsocketDenier.as_asgi()),
]
sockets = AllowedHostsOriginValidator(CookieMiddleware(URLRouter(routes)))
