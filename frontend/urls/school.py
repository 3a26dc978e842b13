"""Classes, their people and their rooms."""

from django.urls import path

from frontend.views import classes, imports, photos, rooms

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
    path("classes/<int:pk>/delete/", classes.delete_class, name="delete-class"),
    path("classes/<int:pk>/seat-in-order/", classes.seat_in_order, name="seat-in-order"),
    path("enrolments/<int:pk>/", classes.edit_enrolment, name="edit-enrolment"),
    path("enrolments/<int:pk>/delete/", classes.delete_enrolment, name="delete-enrolment"),
    path("classes/<int:pk>/photos/", photos.class_photos, name="photos"),
]
