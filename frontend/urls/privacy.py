"""Consent, erasure, the audit and each person's page."""

from django.urls import path

from frontend.views.privacy import consent, erasures, people, policy

urlpatterns = [
    path("me/consent/", consent.own_consent, name="own-consent"),
    path("audit/", policy.audit, name="audit"),
    path("school/retention/", policy.retention, name="retention"),
    path("school/clock/", policy.clock, name="clock"),
    path("erasures/", erasures.erasures, name="erasures"),
    path("erasures/<int:pk>/", erasures.receipt, name="erasure"),
    path("erasures/<int:pk>/readmit/", erasures.readmit, name="readmit"),
    path("people/<int:pk>/", people.person_page, name="person"),
    path("people/<int:pk>/export/", people.export, name="export-student"),
    path("classes/<int:pk>/consent/", consent.consent_grid, name="consent"),
    path("classes/<int:pk>/consent/renew/", consent.renew, name="renew-consent"),
    path("enrolments/<int:pk>/move/", people.move, name="move"),
]
