"""Signing in, and staff accounts."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from frontend.views.accounts import school_sign_in, server, sign_in, staff

urlpatterns = [
    path("first-admin/", sign_in.first_admin, name="first-admin"),
    path("sign-in/", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/school/", school_sign_in.begin, name="school-sign-in"),
    path("sign-in/school/done/", school_sign_in.end, name="school-signed-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("forgotten-password/", sign_in.forgotten_password, name="forgotten-password"),
    path("set-password/<uidb64>/<token>/", sign_in.SetPassword.as_view(), name="set-password"),
    path("me/", staff.own_account, name="own-account"),
    path("me/password/", staff.change_password, name="change-password"),
    path("me/tokens/<int:pk>/revoke/", staff.revoke_token, name="revoke-token"),
    path("accounts/", staff.accounts, name="accounts"),
    path("accounts/new/", staff.edit_account, name="new-account"),
    path("accounts/<int:pk>/", staff.edit_account, name="edit-account"),
    path("accounts/<int:pk>/link/", staff.new_link, name="new-link"),
    path("server/", server.server, name="server"),
    path("server/jobs/<int:pk>/retry/", server.retry, name="retry-on-server"),
]
