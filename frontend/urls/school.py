"""Classes, their people and their rooms."""

from django.urls import path

from frontend.views.privacy import deleting
from frontend.views.school import classes, imports, photos, roll, rooms, usual_seats, years

urlpatterns = [
    path("imports/roster/", imports.import_roster, name="import-roster"),
    path("imports/consent/", imports.import_consent, name="import-consent"),
    path("rooms/", rooms.rooms, name="rooms"),
    path("rooms/new/", rooms.edit_room, name="new-room"),
    path("rooms/<int:pk>/", rooms.room_seats, name="room"),
    path("rooms/<int:pk>/edit/", rooms.edit_room, name="edit-room"),
    path("rooms/<int:pk>/delete/", rooms.delete_room, name="delete-room"),
    path("classes/", classes.classes, name="classes"),
    path("classes/new/", classes.edit_class, name="new-class"),
    path("classes/<int:pk>/", classes.class_roster, name="class"),
    path("classes/<int:pk>/edit/", classes.edit_class, name="edit-class"),
    path("classes/<int:pk>/delete/", deleting.delete_class, name="delete-class"),
    path("classes/<int:pk>/seat-in-order/", usual_seats.seat_in_order, name="seat-in-order"),
    path("classes/<int:pk>/seats/", usual_seats.seats_page, name="usual-seats"),
    path("classes/<int:pk>/end/", years.end_class, name="end-class"),
    path("classes/<int:pk>/carry/", years.carry_class, name="carry-class"),
    path("people/", roll.roll, name="roll"),
    path("people/<int:pk>/merge/", roll.merge, name="merge"),
    path("enrolments/<int:pk>/hand-on/", years.hand_on, name="hand-on"),
    path("enrolments/<int:pk>/lessons/delete/", deleting.delete_lessons_taught, name="delete-lessons-taught"),
    path("enrolments/<int:pk>/", classes.edit_enrolment, name="edit-enrolment"),
    path("enrolments/<int:pk>/delete/", deleting.delete_enrolment, name="delete-enrolment"),
    path("classes/<int:pk>/photos/", photos.class_photos, name="photos"),
]
