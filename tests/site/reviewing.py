"""A user who reviews the names in a video, through the API."""

from classroom.models.videos import Figure
from classroom.pipeline import Work
from tests.reid.scenes import FLOOR_POINTS, SEATS, sits
from tests.site.filming import CLASS, SECONDS, add_video, card_at
from tests.site.school import run_jobs

# Ada and Ben go out of sight, and come back in each other's seats.
EXCHANGED = {
    **CLASS,
    "1": [*sits(0, 25, SEATS["1"]), *sits(35, SECONDS, SEATS["2"])],
    "2": [*sits(0, 25, SEATS["2"]), *sits(35, SECONDS, SEATS["1"])],
}


class Reviewer:
    def __init__(self, school, client, people=CLASS, **options):
        self.school, self.client, self.people = school, client, people
        self.video = add_video(school, people, **options)
        self.url = f"/api/videos/{self.video.pk}/"

    def send(self, method, path, body, status):
        response = getattr(self.client, method)(self.url + path, body, "application/json")
        assert response.status_code == status, response.text
        run_jobs(work__in=[Work.CLOSE_REVIEW, Work.FIND_VISITS])
        return response

    def tie(self, **setup):
        return self.send("patch", "", {"floor_points": FLOOR_POINTS, **setup}, 200).json()

    def say(self, action, who, at=0, status=202, **details):
        body = {"action": action, "found_person": self.card(who, at).pk, **details}
        return self.send("post", "corrections/", body, status)

    def name(self, who, first_name, at=0, **details):
        return self.say("name", who, at, person=self.school.student(first_name).pk, **details)

    def confirm_all(self):
        figures = Figure.objects.filter(found_person__source=self.video.pk)
        offered = {each.pk: each.found_person.person_id or each.suggested_id for each in figures}
        names = [{"found_person": pk, "person": person} for pk, person in offered.items() if person]
        self.send("post", "corrections/", {"action": "confirm", "names": names}, 202)

    def undo(self, status=202):
        self.send("post", "undo/", {}, status)

    def card(self, who, at=0):
        return card_at(self.video, self.people[who], at)

    def names(self, at=0):
        people = {who: self.card(who, at).found_person.person for who in self.people if self.card(who, at)}
        return {who: person.name.split()[0] for who, person in people.items() if person}
