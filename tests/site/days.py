"""Moves the site's clock."""

import datetime

from classroom.privacy.erasure.retention import enforce_retention
from classroom.school.site_clock import watch_clock
from tests.site.storage import settle


class Days:
    def __init__(self, monkeypatch):
        self._ahead = ahead = [0]

        class Shifted(datetime.datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.datetime.now(tz) + datetime.timedelta(ahead[0])

        monkeypatch.setattr("django.utils.timezone.datetime", Shifted)

    def jump(self, days):
        """The site starts with its clock moved by this much."""
        self._ahead[0] += days
        for _round in range(2):
            enforce_retention()
            settle()

    def go_by(self, days):
        """While the site runs."""
        watch_clock()
        for _step in range(days // 5):
            self._ahead[0] += 5
            watch_clock()
        self.jump(days % 5)
