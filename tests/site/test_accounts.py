import base64
import datetime
import re

import pytest
from django.core.cache import cache
from django.test import Client

from classroom.models.accounts import ApiToken, User
from classroom.school.accounts.links import LinkTokens, first_admin_path, issue_link
from tests.site.school import PASSWORD

FIRST_ADMIN = {
    "name": "Lee",
    "username": "Lee",
    "password1": PASSWORD,
    "password2": PASSWORD,
    "is_teacher": "on",
    "video_days": 60,
    "embedding_days": 7,
}
NEW_PASSWORD = {"new_password1": "another long one", "new_password2": "another long one"}


def follow_link(link):
    """Whether the link set a password and signed its user in."""
    client = Client()
    client.post(client.get(link).get("Location", link), NEW_PASSWORD)
    return client.get("/").status_code == 200


def test_the_first_run_leads_to_making_an_admin_once(db, client):
    assert client.get("/", follow=True).redirect_chain[-1][0] == "/first-admin/"
    client.post("/first-admin/", FIRST_ADMIN)
    Client().post("/first-admin/", {**FIRST_ADMIN, "username": "second"})
    user = User.objects.get()
    assert (user.username, user.is_admin, user.person.name) == ("lee", True, "Lee")
    assert client.get("/api/school/").json() == {"video_days": 60, "embedding_days": 7, "reads_posture": True}


def test_on_a_network_the_first_admin_needs_the_printed_link(db, client, settings):
    settings.IS_LOOPBACK_ONLY = False
    assert client.post("/first-admin/", FIRST_ADMIN).status_code == 403
    assert client.post(first_admin_path(), FIRST_ADMIN).status_code == 302


def test_an_invitation_works_once(school, as_user):
    page = as_user(school.admin).post(
        "/accounts/new/", {"name": "New", "username": "new", "is_researcher": "on"}
    )
    link = re.search(r'value="(http://testserver/set-password/[^"]+)"', page.text)[1]
    assert [follow_link(link), follow_link(link)] == [True, False]
    assert User.objects.get(username="new").check_password("another long one")


def test_a_link_dies_with_a_newer_one_after_a_week_and_with_its_account(school, monkeypatch):
    older, newer = issue_link(school.teacher), issue_link(school.teacher)
    assert not follow_link(older)
    with monkeypatch.context() as patch:
        patch.setattr(LinkTokens, "_now", lambda self: datetime.datetime.now() + datetime.timedelta(days=8))
        assert not follow_link(newer)
    User.objects.filter(pk=school.teacher.pk).update(is_active=False)
    assert not follow_link(newer)


def test_a_forgotten_password_is_mailed_only_where_mail_is_set_up(school, client, settings, mailoutbox):
    cache.clear()
    User.objects.update(email="tess@school.example")
    assert "Ask an admin" in client.post("/forgotten-password/", {"username": "tess"}).text
    settings.MAIL_IS_SET_UP = True
    for username in ("nobody", "Tess", "tess"):
        assert client.post("/forgotten-password/", {"username": username}).status_code == 302
    (mail,) = mailoutbox
    assert follow_link(re.search(r"http://\S+", mail.body)[0])


def test_guessing_a_password_is_locked_out_whatever_the_letter_case(school, client):
    for username in ["tess", "TESS"] * 5:
        client.post("/sign-in/", {"username": username, "password": "wrong"})
    assert client.post("/sign-in/", {"username": "tess", "password": PASSWORD}).status_code == 429
    assert client.post("/sign-in/", {"username": "Rhea", "password": PASSWORD}).status_code == 302


def test_guessing_a_password_through_the_api_is_locked_out_too(school, client):
    def new_token(password):
        basic = base64.b64encode(f"tess:{password}".encode()).decode()
        return client.post("/api/tokens/", {"name": "script"}, headers={"Authorization": f"Basic {basic}"})

    assert new_token(PASSWORD).status_code == 201
    for _guess in range(10):
        new_token("wrong")
    assert new_token(PASSWORD).status_code != 201


def test_a_token_is_stored_hashed_and_can_be_revoked(school, as_user, client):
    made = as_user(school.teacher).post("/api/tokens/", {"name": "script"}).json()
    bearer = {"Authorization": f"Bearer {made['token']}"}
    assert client.get("/api/users/me/", headers=bearer).json()["username"] == "tess"
    assert (
        made["token"]
        not in str(ApiToken.objects.values().get()) + client.get("/api/tokens/", headers=bearer).text
    )
    client.delete(f"/api/tokens/{made['id']}/", headers=bearer)
    assert client.get("/api/lessons/", headers=bearer).status_code == 401


def test_deactivating_an_account_ends_its_session_and_its_tokens_for_good(school, as_user):
    teacher, admin, url = as_user(school.teacher), as_user(school.admin), f"/api/users/{school.teacher.pk}/"
    token = teacher.post("/api/tokens/", {"name": "script"}).json()["token"]
    admin.patch(url, {"is_active": False}, "application/json")
    assert teacher.get("/api/lessons/").status_code == 401
    admin.patch(url, {"is_active": True}, "application/json")
    assert Client().get("/api/lessons/", headers={"Authorization": f"Bearer {token}"}).status_code == 401


@pytest.mark.parametrize("change", [{"is_admin": False}, {"is_active": False}])
def test_the_last_admin_cannot_be_removed(school, as_user, change):
    response = as_user(school.admin).patch(f"/api/users/{school.admin.pk}/", change, "application/json")
    assert "at least one admin" in response.text
    assert User.objects.filter(is_admin=True, is_active=True).exists()
