"""A video's name review, its camera and its playback."""

from django.urls import path

from frontend.views import closing, labelling, videos

urlpatterns = [
    path("rooms/<int:pk>/posture/", labelling.label_room, name="label-room"),
    path("videos/<int:pk>/people/", videos.review, name="review"),
    path("videos/<int:pk>/people/cards/", videos.review_cards, name="review-cards"),
    path("videos/<int:pk>/camera/", videos.camera_page, name="camera"),
    path("videos/<int:pk>/close/", closing.close_review, name="close-review"),
    path("videos/<int:pk>/reopen/", closing.reopen_review, name="reopen-review"),
    path("videos/<int:pk>/watch/", closing.watch, name="watch"),
    path("found-people/<int:pk>/delete/", closing.remove_name, name="remove-name"),
]
