"""Every route, taken from the URL configuration so that a new one cannot be missed, as every kind of user."""

import datetime
import re

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from classroom.access.rules import To, allowed
from classroom.models.accounts import User
from classroom.models.lessons import Lesson
from frontend import sockets
from tests.site.rows import add_rows
from tests.site.school import picture

pytestmark = pytest.mark.privacy

PUBLIC = {"health", "sign-in", "first-admin", "forgotten-password", "set-password"}
PUBLIC |= {"school-sign-in", "school-signed-in"}
ADMIN, TEACHER, RESEARCHER = {"admin"}, {"teacher"}, {"researcher"}
IN_LESSON = {"teacher", "researcher"}
TEACHERS = {"teacher", "colleague"}
IN_CLASS = IN_LESSON | {"colleague"}
EVERYONE = IN_CLASS | {"admin", "outsider"}

# For each kind of row: who may read its routes, who may write to them, and the routes.
ROUTES = {
    None: [
        (
            EVERYONE,
            EVERYONE,
            "home sign-out own-account change-password schema api-docs api:api-root api:user-me",
        ),
        (
            EVERYONE,
            EVERYONE,
            "api:token-list api:consent-list api:lesson-list api:phase-list api:source-list api:photo-list",
        ),
        (EVERYONE, set(), "api:placement-list api:video-list api:found-person-list api:job-list"),
        (
            EVERYONE,
            ADMIN,
            "api:user-list api:study-list api:class-list api:person-list api:enrolment-list api:room-list",
        ),
        (EVERYONE, EVERYONE, "api:share-list api:refusal-list api:erasure-list api:erasure-preview"),
        (EVERYONE, EVERYONE, "api:note-list api:wrong-visit-list api:intention-list"),
        (EVERYONE, set(), "api:audit-list api:pose-crop-list api:embedder-list"),
        (EVERYONE, EVERYONE, "api:experiment-list"),
        (ADMIN, ADMIN, "server embedders audit clock retention erasures import-roster import-consent"),
        (ADMIN, ADMIN, "api:school api:import-roster api:import-consent"),
        (set(), {"teacher", "colleague", "outsider"}, "own-consent"),
        (set(), TEACHERS, "start-lesson"),
        (EVERYONE, EVERYONE, "filming-guide consent-letter"),
        (EVERYONE, set(), "api:survey-list"),
        (ADMIN, ADMIN, "accounts new-account studies new-study rooms new-room classes new-class roll"),
    ],
    "user": [(ADMIN, ADMIN, "edit-account new-link api:user-detail api:user-link")],
    "token": [(TEACHER, TEACHER, "revoke-token api:token-detail")],
    "study": [
        (ADMIN, ADMIN, "edit-study delete-study"),
        (ADMIN | RESEARCHER, ADMIN, "api:study-detail"),
        (ADMIN, ADMIN, "api:study-deletion"),
        (set(), RESEARCHER, "export-study api:study-export"),
        (RESEARCHER, RESEARCHER, "research new-experiment video-labels study-embedder"),
    ],
    "experiment": [
        (RESEARCHER, RESEARCHER, "experiment experiment-files delete-experiment api:experiment-detail")
    ],
    "embedder": [(ADMIN | RESEARCHER, ADMIN | RESEARCHER, "retire-embedder api:embedder-detail")],
    "room": [
        (ADMIN, ADMIN, "room edit-room delete-room api:room-seats api:room-seats-file"),
        (ADMIN, ADMIN, "api:room-zones api:room-scale"),
        (IN_LESSON, IN_LESSON, "tuning api:room-tuning label-room"),
        (TEACHER, TEACHER, "apply-tuning tuning-files api:room-apply-tuning"),
        (IN_CLASS | ADMIN, ADMIN, "api:room-detail api:room-plan"),
    ],
    "class": [
        (ADMIN, ADMIN, "renew-consent"),
        (ADMIN, ADMIN, "class edit-class delete-class seat-in-order consent api:class-students"),
        (ADMIN, ADMIN, "end-class carry-class api:class-carry api:class-deletion"),
        (TEACHERS | ADMIN, TEACHERS | ADMIN, "usual-seats api:class-seating"),
        (IN_CLASS, IN_CLASS, "class-lessons new-lesson import-platform api:class-platform"),
        (TEACHERS, TEACHERS, "term compare term-table"),
        (TEACHER, TEACHER, "term-student"),
        (IN_CLASS | ADMIN, IN_CLASS | ADMIN, "photos"),
        (IN_CLASS | ADMIN, ADMIN, "api:class-detail"),
    ],
    "enrolment": [
        (ADMIN, ADMIN, "edit-enrolment delete-enrolment move api:enrolment-move api:enrolment-deletion"),
        (ADMIN, ADMIN, "hand-on api:enrolment-hand-on delete-lessons-taught api:enrolment-lessons-taught"),
        (IN_CLASS | ADMIN, ADMIN, "api:enrolment-detail"),
    ],
    "person": [
        (IN_CLASS | ADMIN, ADMIN, "api:person-detail"),
        (ADMIN, ADMIN, "person export-student api:person-export merge api:person-merge"),
    ],
    "consent": [(ADMIN, ADMIN, "api:consent-detail api:consent-form")],
    "erasure": [(ADMIN, ADMIN, "erasure readmit api:erasure-detail api:erasure-readmit")],
    "refusal": [(ADMIN, ADMIN, "api:refusal-detail")],
    "audit": [(ADMIN, ADMIN, "api:audit-detail")],
    "share": [(TEACHER, TEACHER, "stop-sharing api:share-detail")],
    "lesson": [
        (IN_LESSON, IN_LESSON, "lesson lesson-files edit-lesson delete-lesson seating phases"),
        (IN_LESSON, IN_LESSON, "api:lesson-detail api:lesson-uploads api:lesson-deletion"),
        (IN_LESSON, IN_LESSON, "observe observers api:lesson-taps api:lesson-observers"),
        (TEACHER, TEACHER, "measures api:lesson-measures redo-lesson undo-redo api:lesson-redo"),
        (TEACHER, TEACHER, "sharing reflection api:lesson-reflection api:lesson-tracks"),
        (TEACHER, TEACHER, "replay replay-heat offline-reflection lesson-table guess intention wrong-visit"),
        (TEACHER, TEACHER, "participation api:lesson-participation"),
        (IN_LESSON, IN_LESSON, "next-step"),
        (set(), set(), "class-names"),  # for an admin who also works on the lesson
        (IN_LESSON, IN_LESSON, "lesson-platform api:lesson-platform"),
    ],
    "note": [(TEACHER, TEACHER, "api:note-detail")],
    "wrong visit": [(TEACHER, TEACHER, "api:wrong-visit-detail")],
    "intention": [(TEACHER, TEACHER, "answer-intention api:intention-detail")],
    "pose crop": [(TEACHER, TEACHER, "api:pose-crop-detail api:pose-crop-picture")],
    "placement": [(IN_LESSON, IN_LESSON, "api:placement-detail")],
    "phase": [(IN_LESSON, IN_LESSON, "delete-phase api:phase-detail")],
    "job": [
        (IN_LESSON, IN_LESSON, "cancel-job retry-job api:job-detail api:job-cancel api:job-retry"),
        (ADMIN, ADMIN, "retry-on-server"),
    ],
    "upload": [(RESEARCHER, RESEARCHER, "api:upload-detail")],
    # The teacher uploaded this video, so the researcher may know of it but not look into it.
    "video": [
        (TEACHER, TEACHER, "source delete-source review review-cards camera api:video-detail"),
        (TEACHER, TEACHER, "api:video-frame api:video-boxes api:video-crop"),
        (TEACHER, TEACHER, "close-review reopen-review api:video-close api:video-reopen"),
        (IN_LESSON, IN_LESSON, "watch observe-video api:video-masked api:video-backdrop"),
        (TEACHER, TEACHER, "api:video-playback api:video-correct api:video-undo"),
        (IN_LESSON, TEACHER, "api:source-detail"),
        (TEACHER, TEACHER, "names early-names api:survey-detail api:survey-names api:survey-distance"),
    ],
    "figure": [(TEACHER, TEACHER, "remove-name api:found-person-detail")],
    "log": [(IN_LESSON, IN_LESSON, "import-log set-offset api:source-deletion")],
    "photo": [(IN_CLASS | ADMIN, IN_CLASS | ADMIN, "api:photo-detail api:photo-portrait")],
}
RULES = {
    name: (row, readers, writers)
    for row, groups in ROUTES.items()
    for readers, writers, names in groups
    for name in names.split()
}


def route_names(resolver=None, prefix=""):
    for pattern in (resolver or get_resolver()).url_patterns:
        if isinstance(pattern, URLResolver):
            yield from route_names(pattern, f"{pattern.namespace}:" if pattern.namespace else prefix)
        else:
            yield prefix + pattern.name


@pytest.fixture
def urls(school):
    rows = add_rows(school)
    arguments = {name: [rows[row].pk] if row else [] for name, (row, *_) in RULES.items()}
    arguments["api:video-crop"].append(0)
    arguments["new-experiment"].append("train")
    arguments["video-labels"].append(rows["video"].pk)
    arguments["term-student"].append(rows["person"].pk)
    for name in ("lesson-table", "term-table"):
        arguments[name].append("students")
    return {name: reverse(name, args=each) for name, each in arguments.items()}


def text_of(client, url):
    text = client.get(url).content.decode(errors="ignore")
    return text.partition("<script>")[0]  # In a download, Plotly follows.


def test_every_route_has_a_rule():
    assert set(route_names()) == set(RULES) | PUBLIC


def test_signed_out_every_route_leads_to_the_sign_in(urls):
    for name, url in urls.items():
        for method in ("get", "post", "patch", "delete"):
            response = getattr(Client(), method)(url)
            assert response.status_code == 401 or response.get("Location", "").startswith("/sign-in/"), (
                name,
                method,
            )


@pytest.mark.parametrize("role", sorted(EVERYONE))
def test_each_role_reaches_its_own_routes_and_no_others(school, urls, as_user, role):
    client = as_user(getattr(school, role))
    for name, (_row, readers, writers) in RULES.items():
        answered = False
        for method in ("head", "post", "patch", "delete"):
            with transaction.atomic():
                response = getattr(client, method)(urls[name])
                transaction.set_rollback(True)
            if response.status_code != 405 and not (name == "sign-out" and answered):
                is_let_in = response.status_code not in (403, 404)
                assert is_let_in == (role in (readers if method == "head" else writers)), (name, method)
                answered = True
        assert answered, name
        if name == "sign-out":
            client = as_user(getattr(school, role))


@pytest.mark.django_db(transaction=True)
def test_each_websocket_is_for_those_in_the_lesson(school, as_user):
    async def is_accepted(cookie, path):
        headers = {b"host": b"localhost", b"origin": b"http://localhost", b"cookie": cookie.encode()}
        scope = {"type": "websocket", "path": path, "headers": list(headers.items())}
        socket = ApplicationCommunicator(sockets.sockets, scope)
        await socket.send_input({"type": "websocket.connect"})
        answer = await socket.receive_output(30)
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.wait(30)
        return answer["type"] == "websocket.accept"

    cookies = {role: f"sessionid={as_user(getattr(school, role)).session.session_key}" for role in EVERYONE}
    admitted = {
        str(route.pattern): {
            role
            for role, cookie in {**cookies, "signed out": ""}.items()
            if async_to_sync(is_accepted)(
                cookie, f"/{route.pattern}".replace("<int:pk>", str(school.lesson.pk))
            )
        }
        for route in sockets.routes
    }
    assert admitted == {"ws/lessons/<int:pk>/": IN_LESSON, "": set()}


def test_nothing_names_a_student_without_consent(school, urls, as_user):
    for role in sorted(EVERYONE - ADMIN):
        client = as_user(getattr(school, role))
        everything = "".join(text_of(client, url) for url in urls.values())
        assert "Dana" not in everything, role
        assert ("Ada Okafor" in everything) == (role != "outsider"), role


@pytest.mark.parametrize("how", ["withdrawn", "expired"])
def test_lost_consent_hides_a_student_before_any_job_has_run(school, urls, as_user, how):
    ada = school.student("Ada")
    school.add("positions", "time,x,y\n0,2,2\n", name="Ada Okafor.csv")
    if how == "withdrawn":
        school.withdraw(ada, "identification")
    else:
        ada.consents.update(valid_until=timezone.localdate() - datetime.timedelta(days=1))
    client = as_user(school.teacher)
    for url in [
        *urls.values(),
        *(reverse("import-log", args=[each.pk]) for each in school.lesson.sources.all()),
    ]:
        assert not re.search(r"Ada\b", text_of(client, url)) or "/api/videos/" in url, url
    reflection = school.reflection()
    assert ada.pk not in {*reflection.tracks, *(pk for stop in reflection.stops for pk in stop.students)}
    assert reflection.students_without_consent == 2


def test_an_outsiders_lists_hold_nothing_of_the_school(school, urls, as_user):
    client = as_user(school.outsider)
    counts = {name: client.get(url).json()["count"] for name, url in urls.items() if name.endswith("-list")}
    # The outsider's own person and consents.
    assert {name: count for name, count in counts.items() if count} == {
        "api:person-list": 1,
        "api:consent-list": 2,
    }


def test_access_ends_with_the_role_the_study_or_the_account_but_not_with_a_last_day(school):
    def keeps_lesson(user, change):
        with transaction.atomic():
            change()
            kept = allowed(User.objects.get(pk=user.pk), Lesson).exists()
            transaction.set_rollback(True)
        return kept

    users, enrolments = User.objects, school.teacher.person.enrolments
    assert keeps_lesson(school.teacher, lambda: enrolments.update(ends_on=datetime.date(2026, 3, 11)))
    assert not keeps_lesson(school.teacher, lambda: users.update(is_teacher=False))
    assert not keeps_lesson(school.teacher, lambda: users.update(is_active=False))
    assert not keeps_lesson(school.researcher, lambda: users.update(is_researcher=False))
    assert not keeps_lesson(school.researcher, school.study.classes.clear)
    assert not any(allowed(AnonymousUser(), Lesson, action).exists() for action in To)


def test_a_colleague_who_also_researches_cannot_add_themselves_to_a_reflection(school, as_user):
    User.objects.filter(pk=school.colleague.pk).update(is_researcher=True)
    school.study.researchers.add(school.colleague)
    both = {"teachers": [school.teacher.person.pk, school.colleague.person.pk]}
    url = f"/api/lessons/{school.lesson.pk}/"
    assert as_user(school.colleague).patch(url, both, "application/json").status_code == 400
    assert as_user(school.teacher).patch(url, both, "application/json").status_code == 200


def test_rows_of_others_cannot_be_reached_through_a_reference(school, as_user):
    client, lesson = as_user(school.outsider), school.lesson.pk
    for url, body in {
        "/api/lessons/": {"school_class": school.school_class.pk, "title": "Mine"},
        "/api/phases/": {"lesson": lesson, "kind": "other", "start": 0, "end": 1},
        "/api/sources/": {"lesson": lesson, "kind": "positions", "file": picture(1, 1)},
        "/api/consents/": {"person": school.student("Dana").pk, "scope": "identification"},
    }.items():
        assert "does not exist" in client.post(url, body).text, url


def test_pages_and_pictures_are_never_cached_and_load_nothing_from_elsewhere(school, urls, as_user):
    for name in ("reflection", "api:video-crop", "api:lesson-reflection"):
        response = as_user(school.teacher).get(urls[name])
        assert "no-store" in response["Cache-Control"]
        assert "default-src 'self'" in response["Content-Security-Policy"]
