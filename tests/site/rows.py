"""Fills the school with a row of every kind that has a route."""

from django.utils import timezone

from classroom.inputs.videos.camera import set_camera
from classroom.models.audit import AuditEntry
from classroom.models.consent import Consent, Refusal, SignedForm
from classroom.models.erasure import Erasure
from classroom.models.jobs import Job
from classroom.models.lessons import Phase, Share
from classroom.models.photos import Photo
from classroom.models.platform import PlatformRecord
from classroom.models.postures import PoseCrop, RoomPoses
from classroom.models.reflecting import Intention, Note, WrongVisit
from classroom.models.research import Embedder, Experiment, LabelFile, LabelTrack
from classroom.models.sources import Upload
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import MaskedCopy
from classroom.research.tuning.services import start_tuning
from classroom.school.accounts.tokens import create_token
from classroom.school.rooms.services import save_room
from reid.posture.classifier import PoseClassifier
from tests.reid.scenes import FLOOR_POINTS
from tests.site.filming import add_video
from tests.site.school import HEADER, NAMES, ROUND, make_user, picture, run_jobs, stays


def add_rows(school):
    save_room(school.room, plan=picture(80, 70))
    log = stays(*ROUND) + stays((0, 60, 6, 5), person=NAMES["4"])
    school.add("positions", HEADER + log)
    school.add("positions", "time,x,y\n0,6,5\n", name=f"{NAMES['4']}.csv")
    school.add("observations", f"time,students,event\n10,1;{NAMES['4']},\n30,4,Helps Dana\n")
    video, ada = add_video(school), school.student("Ada")
    set_camera(video, floor_points=FLOOR_POINTS)
    start_tuning(school.room, by=school.teacher, lessons=[school.lesson], fold_by="lesson")
    run_jobs()
    Consent.objects.bulk_create(
        Consent(person=ada, scope=scope, recorded_by=school.admin) for scope in ("posture", "platform")
    )
    Consent.objects.create(person=school.teacher.person, scope="research", recorded_by=school.admin)
    PlatformRecord.objects.create(
        lesson=school.lesson, student=ada, activity="test", item="Dana's", took_part=1
    )
    RoomSurvey.objects.update_or_create(video=video)
    MaskedCopy.objects.create(video=video, file=video.source.file.name)
    form = SignedForm.objects.create(person=ada, file=video.source.file.name)
    ada.consents.update(form=form)
    fields = {"kind": "positions", "name": "more.csv"}
    rows = {
        "erasure": Erasure.objects.create(
            person=ada, scopes=["posture"], counts={}, finished_at=timezone.now()
        ),
        "audit": AuditEntry.objects.create(user=school.admin, action="viewed", subject="lessons"),
        "share": Share.objects.create(lesson=school.lesson, user=make_user("gus", is_teacher=True)),
        "user": school.colleague,
        "token": create_token(user=school.teacher, name="script")[0],
        "study": school.study,
        "room": school.room,
        "class": school.school_class,
        "enrolment": ada.enrolments.get(),
        "person": ada,
        "consent": ada.consents.first(),
        "refusal": Refusal.objects.create(person=school.student("Dana"), scope="research"),
        "lesson": school.lesson,
        "placement": ada.placements.get(),
        "phase": Phase.objects.create(lesson=school.lesson, kind="other", start=0, end=9),
        "job": school.lesson.jobs.first(),
        "upload": Upload.objects.create(
            lesson=school.lesson, user=school.researcher, size=9, source_fields=fields
        ),
        "video": video,
        "figure": video.source.found_people.get(person=ada),
        "log": school.lesson.sources.first(),
        "photo": Photo.objects.create(person=ada, portrait=b"made up"),
        "note": Note.objects.create(lesson=school.lesson, time=1, text="Start at the back"),
        "wrong visit": WrongVisit.objects.create(lesson=school.lesson, student=ada, time=59),
        "intention": Intention.objects.create(lesson=school.lesson, aim="students", text="Go round"),
        "pose crop": PoseCrop.objects.create(video=video, student=ada, time=0, fingerprint=0),
    }
    rows["embedder"] = Embedder.objects.create(name="AGW", study=school.study, can_scan=True, can_train=True)
    rows["experiment"] = Experiment.objects.create(study=school.study, user=school.researcher, kind="train")
    Job.objects.create(experiment=rows["experiment"], state="cancelled")
    labels = LabelFile.objects.create(study=school.study, source=video.source, is_checked=True)
    LabelTrack.objects.create(file=labels, label=NAMES["4"], box_count=1)
    rows["intention"].students.add(ada, school.student("Dana"))
    RoomPoses.objects.create(room=school.room, model="another", base=PoseClassifier.identity().to_bytes())
    return rows
