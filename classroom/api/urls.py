from django.urls import path
from rest_framework.routers import DefaultRouter

from classroom.api.accounts import TokenViewSet, UserViewSet
from classroom.api.audit import AuditViewSet
from classroom.api.consent import ConsentViewSet, RefusalViewSet
from classroom.api.erasure import ErasureViewSet
from classroom.api.jobs import JobViewSet
from classroom.api.lessons import LessonViewSet, PhaseViewSet, PlacementViewSet, ShareViewSet
from classroom.api.measures import MeasuresView
from classroom.api.observing import ObserversView, TapsView
from classroom.api.participation import ParticipationView
from classroom.api.photos import PhotoViewSet
from classroom.api.platform import ImportRecordsView, LessonRecordsView
from classroom.api.postures import PoseCropViewSet
from classroom.api.redoing import RedoView
from classroom.api.reflecting import IntentionViewSet, NoteViewSet, WrongVisitViewSet
from classroom.api.research import EmbedderViewSet, ExperimentViewSet
from classroom.api.results import ReflectionView, TracksView
from classroom.api.rooms import RoomViewSet
from classroom.api.rosters import ImportViewSet
from classroom.api.school import ClassViewSet, EnrolmentViewSet, PersonViewSet, SchoolView, StudyViewSet
from classroom.api.sources import FoundPersonViewSet, SourceViewSet
from classroom.api.surveys import SurveyViewSet
from classroom.api.tuning import ApplyView, TuningView
from classroom.api.tus import NewUploadView, UploadView
from classroom.api.videos import VideoViewSet

router = DefaultRouter()
router.include_format_suffixes = False
router.register("users", UserViewSet, "user")
router.register("tokens", TokenViewSet, "token")
router.register("studies", StudyViewSet, "study")
router.register("classes", ClassViewSet, "class")
router.register("people", PersonViewSet, "person")
router.register("enrolments", EnrolmentViewSet, "enrolment")
router.register("consents", ConsentViewSet, "consent")
router.register("refusals", RefusalViewSet, "refusal")
router.register("erasures", ErasureViewSet, "erasure")
router.register("imports", ImportViewSet, "import")
router.register("audit", AuditViewSet, "audit")
router.register("rooms", RoomViewSet, "room")
router.register("lessons", LessonViewSet, "lesson")
router.register("placements", PlacementViewSet, "placement")
router.register("phases", PhaseViewSet, "phase")
router.register("shares", ShareViewSet, "share")
router.register("notes", NoteViewSet, "note")
router.register("wrong-visits", WrongVisitViewSet, "wrong-visit")
router.register("intentions", IntentionViewSet, "intention")
router.register("sources", SourceViewSet, "source")
router.register("surveys", SurveyViewSet, "survey")
router.register("videos", VideoViewSet, "video")
router.register("found-people", FoundPersonViewSet, "found-person")
router.register("pose-crops", PoseCropViewSet, "pose-crop")
router.register("photos", PhotoViewSet, "photo")
router.register("experiments", ExperimentViewSet, "experiment")
router.register("models", EmbedderViewSet, "embedder")
router.register("jobs", JobViewSet, "job")

app_name = "api"
urlpatterns = [
    *router.urls,
    path("school/", SchoolView.as_view(), name="school"),
    path("lessons/<int:pk>/reflection/", ReflectionView.as_view(), name="lesson-reflection"),
    path("lessons/<int:pk>/redo/", RedoView.as_view(), name="lesson-redo"),
    path("lessons/<int:pk>/tracks/", TracksView.as_view(), name="lesson-tracks"),
    path("lessons/<int:pk>/measures/", MeasuresView.as_view(), name="lesson-measures"),
    path("lessons/<int:pk>/participation/", ParticipationView.as_view(), name="lesson-participation"),
    path("lessons/<int:pk>/platform/", LessonRecordsView.as_view(), name="lesson-platform"),
    path("classes/<int:pk>/platform/", ImportRecordsView.as_view(), name="class-platform"),
    path("lessons/<int:pk>/taps/", TapsView.as_view(), name="lesson-taps"),
    path("lessons/<int:pk>/observers/", ObserversView.as_view(), name="lesson-observers"),
    path("rooms/<int:pk>/tuning/", TuningView.as_view(), name="room-tuning"),
    path("rooms/<int:pk>/tuning/apply/", ApplyView.as_view(), name="room-apply-tuning"),
    path("lessons/<int:pk>/uploads/", NewUploadView.as_view(), name="lesson-uploads"),
    path("uploads/<uuid:pk>/", UploadView.as_view(), name="upload-detail"),
]
