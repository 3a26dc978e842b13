"""A video's name review, its camera and its playback."""

from django.urls import path

from frontend.views.videos import closing, labelling, review

urlpatterns = [
    path("rooms/<int:pk>/posture/", labelling.label_room, name="label-room"),
    path("videos/<int:pk>/people/", review.review, name="review"),
    path("videos/<int:pk>/people/cards/", review.review_cards, name="review-cards"),
    path("videos/<int:pk>/camera/", review.camera_page, name="camera"),
    path("videos/<int:pk>/close/", closing.close_review, name="close-review"),
    path("videos/<int:pk>/reopen/", closing.reopen_review, name="reopen-review"),
    path("videos/<int:pk>/watch/", closing.watch, name="watch"),
    path("found-people/<int:pk>/delete/", closing.remove_name, name="remove-name"),
]
