"""One simulated lesson from its upload to its masked copy, through the API, and all that it ends with."""

import hashlib
import time
from collections import Counter

from tests.live.server import make_lesson

MARKER = "Zyxwvut"


class Lesson:
    def __init__(self, api, film):
        """In a room and a class of its own, so that it learns nothing from another."""
        self.api, self.film, room = api, film, film.truth.room
        self.id = make_lesson(
            api,
            room={"width": room.width, "depth": room.depth, "name": f"Room {time.time_ns()}"},
            seats=room.seats,
            students=[seat.label for seat in room.seats],
        )
        self.students = [each["student"] for each in api.list("placements/", lesson=self.id)]
        for number, student in enumerate(self.students):
            api("PATCH", f"people/{student}/", {"name": f"{MARKER} {'ABCDEF'[number] * 3}"})
            api("POST", "consents/", {"person": student, "scope": "posture"})

    def upload(self, name="simulated.mp4", content=None):
        video = content or self.film.path.read_bytes()
        self.api.send_chunk(self.api.begin_upload(self.id, len(video), name), 0, video).raise_for_status()
        return self

    def add_log(self):
        visits = "".join(f"{each.start},{';'.join(each.students)}\n" for each in self.film.truth.visits)
        fields = {"lesson": self.id, "kind": "observations"}
        self.api("POST", "sources/", data=fields, files={"file": ("log.csv", f"time,students\n{visits}")})
        return self

    @property
    def video(self):
        return next(
            each["id"] for each in self.api.list("sources/", lesson=self.id) if each["kind"] == "video"
        )

    def jobs(self):
        return self.api.list("jobs/", lesson=self.id)

    def settle(self):
        jobs = self.api.settled_jobs(lesson=self.id)
        assert {job["state"] for job in jobs} == {"done"}, jobs

    def names_to_confirm(self):
        self.settle()
        self.api("PATCH", f"videos/{self.video}/", {"floor_points": self.film.rendered.floor_points})
        self.settle()
        found = [
            each for each in self.api.list("found-people/", source=self.video) if not each["is_left_out"]
        ]
        return [
            {"found_person": each["id"], "person": each["person"] or each["figure"]["suggested"]}
            for each in found
        ]

    def confirm(self, names, api=None):
        (api or self.api)("POST", f"videos/{self.video}/corrections/", {"action": "confirm", "names": names})

    def close(self):
        self.settle()
        self.api("POST", f"videos/{self.video}/close/")
        self.settle()

    def see_through(self):
        self.confirm(self.names_to_confirm())
        self.close()
        return self.outcome()

    def outcome(self):
        """With names in place of ids."""
        api, reflection = self.api, self.api("GET", f"lessons/{self.id}/reflection/")
        names = {each["id"]: each["name"] for each in [*reflection["students"], *reflection["teachers"]]}
        return {
            "visits": {
                each["name"]: [(visit["start"], visit["end"]) for visit in each["visits"]]
                for each in reflection["students"]
            },
            "paths": {
                names[each["person"]]: each["samples"] for each in api("GET", f"lessons/{self.id}/tracks/")
            },
            "people": Counter(
                names.get(each["person"]) for each in api.list("found-people/", source=self.video)
            ),
            "sources": Counter(each["kind"] for each in api.list("sources/", lesson=self.id)),
            "jobs": Counter(job["work"] for job in self.jobs()),
            "posture crops": sorted(each["time"] for each in api.list("pose-crops/", video=self.video)),
            "postures": sorted(
                (names[each["student"]], each["start"], each["end"], each["posture"])
                for each in api("GET", f"lessons/{self.id}/participation/")["postures"]
            ),
            **{
                copy: hashlib.sha256(
                    api.http.get(f"/api/videos/{self.video}/{copy}/").raise_for_status().content
                ).hexdigest()
                for copy in ("playback", "masked")
            },
        }
