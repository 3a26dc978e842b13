"""OpenID Connect, against a provider on loopback."""

import re

import pytest
from django.test import Client

from classroom.models.accounts import User
from classroom.school.accounts.services import save_user
from deskround.doctor.servers import check_sign_in
from tests.site import oidc_provider

pytestmark = pytest.mark.privacy


@pytest.fixture
def provider(school, settings):
    User.objects.filter(username="tess").update(email="Tess@s.example")
    with oidc_provider.running() as provider:
        settings.OIDC_ISSUER = provider.issuer
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = (
            oidc_provider.CLIENT_ID,
            oidc_provider.CLIENT_SECRET,
        )
        yield provider


def way_back(provider, client, subject, start="/sign-in/school/?next=/me/", **claims):
    return provider.sign_in(client.get(start)["Location"], sub=subject, **claims)


def signs_in_as(provider, subject, **claims):
    client = Client()
    client.get(way_back(provider, client, subject, **claims))
    return client.get("/api/users/me/").json().get("username")


def test_a_verified_email_opens_an_invited_account_once_and_then_only_that_subject_does(provider):
    email = {"email": "tess@s.example", "email_verified": True}
    assert signs_in_as(provider, "first", email="tess@s.example") is None
    assert signs_in_as(provider, "stranger", email="who@s.example", email_verified=True) is None
    assert signs_in_as(provider, "first", **email) == "tess"
    assert signs_in_as(provider, "successor", **email) is None
    assert signs_in_as(provider, "first", email="married@s.example") == "tess"
    user = User.objects.get(username="tess")
    user.is_active = False
    save_user(user)
    assert signs_in_as(provider, "first", **email) is None
    assert User.objects.count() == 5


@pytest.mark.parametrize(
    ("claims", "username"),
    [
        ({"xms_edov": True}, "tess"),
        ({"xms_edov": "1"}, "tess"),
        ({"email_verified": "true"}, "tess"),
        ({"xms_edov": False}, None),
        ({"xms_edov": "0"}, None),
        ({"email_verified": "false"}, None),
        ({"email_verified": False, "xms_edov": True}, None),
    ],
)
def test_microsoft_vouches_for_an_email_with_a_claim_of_its_own(provider, claims, username):
    assert signs_in_as(provider, "first", email="tess@s.example", **claims) == username


def test_a_user_whose_email_is_not_vouched_for_is_told_so(provider, client):
    page = client.get(way_back(provider, client, "first", email="tess@s.example"), follow=True)
    assert "did not vouch for your email" in page.text


def test_microsofts_common_issuer_is_refused_with_its_cause(provider, settings, client):
    assert [finding.level for finding in check_sign_in()] == ["ok"]
    settings.OIDC_ISSUER += "/common/v2.0"
    assert "needs the tenant ID" in client.get("/sign-in/school/", follow=True).text
    assert "needs the tenant ID" in next(check_sign_in()).mend


@pytest.mark.parametrize(
    "flaw",
    [
        {"key": oidc_provider.WRONG_KEY},
        {"aud": "another site"},
        {"iss": "another"},
        {"nonce": "old"},
        {"exp": 1},
    ],
    ids=lambda flaw: next(iter(flaw)),
)
def test_a_token_that_is_not_the_providers_for_this_sign_in_opens_nothing(provider, flaw):
    assert signs_in_as(provider, "first", email="tess@s.example", email_verified=True, **flaw) is None


def test_an_answer_counts_only_in_the_browser_that_asked_and_only_once(provider):
    asking, other = Client(), Client()
    answer = way_back(provider, asking, "first", email="tess@s.example", email_verified=True)
    assert "did not work" in other.get(answer, follow=True).text
    assert asking.get(answer)["Location"] == "/me/"
    asking.post("/sign-out/")
    assert "did not work" in asking.get(answer, follow=True).text


def test_a_user_links_their_school_account_from_their_own_page_alone(school, provider, as_user):
    client = as_user(school.researcher)
    assert client.get("/sign-in/school/")["Location"] == "/"
    link = re.search(r"/sign-in/school/\?key=\w+", client.get("/me/").text)[0]
    client.get(way_back(provider, client, "rhea-at-school", link, name="Rhea"))
    assert signs_in_as(provider, "rhea-at-school", name="Rhea") == "rhea"


def test_it_is_off_by_default_and_a_provider_that_fails_leaves_the_password(provider, settings, client):
    settings.OIDC_ISSUER += "/nothing-here"
    assert "use your password" in client.get("/sign-in/school/", follow=True).text
    settings.OIDC_ISSUER = ""
    assert client.get("/sign-in/school/").status_code == 404
    assert "school account" not in client.get("/sign-in/").text
