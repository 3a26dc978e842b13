import zipfile
from fractions import Fraction

import av
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from analytics.errors import InputError
from analytics.readers.boxes import read_labels
from deskround.cli import Program
from deskround.cli.reid import reid
from reid.models.details import Details
from reid.models.interfaces import DetailedDetector
from reid.research.cutting import Reach, add_video, match, reach_of
from reid.research.errors import LabelError, SetError
from reid.research.frames import read_frames
from reid.research.label_writers import write_cvat, write_mot
from reid.research.labels import Labels
from reid.research.sets import read_picture, read_set

# 30 frames a second, then 5.
MILLISECONDS = [*(round(frame * 1000 / 30) for frame in range(30)), *range(1000, 7000, 200)]
BOXES = [(4, 4, 12, 24), (30, 8, 12, 24)]


def film(path):
    """Frame n is grey of level 4n."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", width=64, height=48, options={"crf": "5", "g": "12"})
        stream.codec_context.time_base = Fraction(1, 1000)
        for number, stamp in enumerate(MILLISECONDS):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 4 * number, np.uint8))
            frame.pts = stamp
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return film(tmp_path_factory.mktemp("video") / "lesson.mp4")


def pair(people=("1", "2"), frames=range(60)):
    return Labels.of(np.array(BOXES * len(frames)), list(people) * len(frames), frames=np.repeat(frames, 2))


def cvat(tracks, task="<start_frame>10</start_frame><frame_filter>step=3</frame_filter>"):
    return f"<annotations><meta><task>{task}</task></meta>{tracks}</annotations>"


def box(frame, outside=0, **attributes):
    inner = "".join(f'<attribute name="{name}">{value}</attribute>' for name, value in attributes.items())
    return f'<box frame="{frame}" outside="{outside}" xtl="1" ytl="2" xbr="11" ybr="22">{inner}</box>'


def read(tmp_path, content):
    (tmp_path / "upload").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(tmp_path / "upload", name="mine")


def test_other_programs_samples(shared_data):
    tracks, mot = (read_labels(shared_data / "formats" / name) for name in ("cvat_video", "mot"))
    assert (tracks.frames.tolist(), tracks.boxes.tolist(), tracks.frame_size) == (
        [10],
        [[3, 4, 7, 1]],
        (25, 20),
    )
    assert (mot.frames.tolist(), mot.boxes.tolist(), mot.people.tolist()) == ([0], [[0, 4, 4, 8]], [""])


def test_a_cvat_zip_with_names_roles_and_tones(tmp_path):
    tracks = (
        f'<track id="0" label="Student">{box(10, Name="Muñoz", Fitzpatrick="Type IV")}{box(13, 1)}</track>'
        f'<track id="1" label="teacher">{box(13, Name="__undefined__")}</track>'
        f'<track id="2" label="person">{box(16, name="muñoz", Role="Student", skin_tone="4.0")}</track>'
        f'<track id="3" label="desk">{box(10)}</track>'
    )
    with zipfile.ZipFile(tmp_path / "task.zip", "w") as archive:
        archive.writestr("annotations.xml", cvat(tracks))
    labels = Labels.from_bytes(read_labels(tmp_path / "task.zip").to_bytes())
    assert labels.frames.tolist() == [10, 13, 16]
    assert labels.people.tolist() == ["Muñoz", "track 1", "Muñoz"]
    assert labels.roles.tolist() == ["student", "teacher", "student"]
    assert labels.skin_tones.tolist() == ["4", "", "4"]
    assert labels.left_out == {"boxes labelled “desk”": 1}


@pytest.mark.parametrize("mark", [",", ", ", ";", "\t", " "])
def test_mot_counts_from_one_and_drops_what_is_no_person(tmp_path, mark):
    rows = "2,7,1,2,3,4,1,1,1\r\n\r\n1,7,5,6,7,8,1,7,0.5\r\n1,8,1,2,3,4,0,1,1\r\n1,9,1,2,3,4,1,3,1\r\n"
    labels = read(tmp_path, rows.replace(",", mark))
    assert (labels.frames.tolist(), labels.people.tolist()) == ([0, 1], ["7", "7"])
    assert labels.boxes.tolist() == [[5, 6, 7, 8], [1, 2, 3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (cvat(f'<track id="0">{box(11)}</track>'), "steps of 3"),
        (cvat(f'<track id="0">{box("x")}</track>'), "track 0"),
        (cvat('<image id="0"/>'), "CVAT for images"),
        (cvat(""), "no track"),
        (cvat("")[:-5], "damaged"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "damaged"),
        ("0,1,1,2,3,4,1,1,1", "from 1"),
        ("1,1,1,2,3,4,1,1,1\n2,1,x,2,3,4,1,1,1", "row 2"),
        ("1,1,x,2,3,4,1,1,1\n2,1,1,2,3,4,1,1,1", "row 1: left"),
        ("id,frame,x1,y1,x2,y2\n1,1,1,2,3,4", "no left column"),
        ("1,1,1,2,3,4\n1,1,5,6,7,8", "two boxes"),
        ("", "empty"),
    ],
)
def test_bad_labels_are_refused(tmp_path, content, message):
    with pytest.raises((InputError, LabelError), match=f"mine.*{message}"):
        read(tmp_path, content)


@given(st.sets(st.tuples(st.integers(0, 9), st.sampled_from(["Æ <&>", "=b", "c"])), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    frames, people = map(list, zip(*sorted(rows), strict=True))
    boxes = np.arange(4 * len(rows)).reshape(-1, 4) + 1.25
    labels = Labels.of(boxes, people, frames=frames, roles=["teacher"] * len(rows))
    for write in (write_mot, write_cvat):
        back = read(tmp_path_factory.getbasetemp(), write(labels))
        back = back.only(back.boxes[:, 0].argsort())
        assert (back.frames.tolist(), back.boxes.tolist(), set(back.roles)) == (
            frames,
            boxes.tolist(),
            {"teacher"},
        )
        assert len(set(zip(back.people, people, strict=True))) == len(set(people)) == len(set(back.people))
    assert back.people.tolist() == people


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_samples_are_cut_from_the_labelled_frame_at_its_true_time(tmp_path, suffix):
    path, frames = film(tmp_path / f"lesson.{suffix}"), [1, 2, 29, 31, 58]
    assert np.allclose(read_frames(path).times, np.array(MILLISECONDS) / 1000)
    add_video(
        tmp_path,
        path,
        pair(frames=frames),
        school_class="4B",
        video_name="a",
        detector=None,
        iou=0,
        every_seconds=0.5,
    )
    samples = read_set(tmp_path)[::2]
    assert [sample.time for sample in samples] == [0.033, 0.967, 1.2, 6.6]
    assert [round(read_picture(sample.picture).mean() / 4) for sample in samples] == [1, 29, 31, 58]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (pair(frames=[60]), "61 frames, and the video has 60"),
        (Labels.of(np.array(BOXES) * 20, ["a", "b"], frames=[0, 0]), "outside"),
        (Labels.of(np.array(BOXES), ["a", "b"], times=[0, 9]), "run to 9 s"),
    ],
)
def test_labels_of_another_video_are_refused(video, labels, message):
    with pytest.raises(LabelError, match=message):
        labels.fitted(read_frames(video))


def test_matching_is_one_to_one_and_keeps_the_most_pairs():
    labelled, found = (
        np.array([[0, 0, 100, 10], [9, 0, 100, 10]]),
        np.array([[2, 0, 100, 10], [-8, 0, 100, 10]]),
    )
    assert [rows.tolist() for rows in match(labelled, found, 0.8)] == [[0, 1], [1, 0]]
    assert [rows.tolist() for rows in match(labelled, found[:1], 0.8)] == [[0], [0]]
    assert not len(match(labelled, found[:0], 0.8)[0])


def test_a_detectors_masks_and_keypoints_follow_the_crop(tmp_path, video):
    class OnePerson(DetailedDetector):
        def details(self, picture):
            masks = np.zeros((1, 48, 64), bool)
            masks[0, 10, 33] = True
            return Details(
                np.array([[31.0, 8, 12, 24]]), np.ones(1), masks, np.tile([33.0, 10, 1], (1, 17, 1))
            )

    def add(name, **options):
        return add_video(
            tmp_path, video, pair(), school_class="=4B", video_name=name, detector=OnePerson(), **options
        )

    added = add("a")
    assert (added.labelled, added.matched, added.people_unmatched) == (2, 1, 1)
    with pytest.raises(LabelError, match="none of 2"):
        add("b", iou=0.9)
    with pytest.raises(SetError, match="already"):
        add("a")
    (sample,) = read_set(tmp_path)
    assert (sample.school_class, len(list((tmp_path / "crops").iterdir()))) == ("=4B", 1)
    assert np.argwhere(read_picture(sample.mask)[..., 0]).tolist() == [[2, 2]]
    assert sample.keypoints[0].tolist() == [2, 2, 1]


@pytest.mark.parametrize(
    ("people", "reach", "count"),
    [(("1", "2"), None, 4), (("Ann", "Bo"), None, 2), (("1", "2"), Reach.CLASS, 2)],
)
def test_numbers_hold_for_a_video_and_names_for_a_class(tmp_path, video, people, reach, count):
    for name in ("4B", "4b "):
        add_video(
            tmp_path,
            video,
            pair(people),
            school_class=name,
            video_name=name,
            detector=None,
            iou=0,
            reach=reach,
        )
    assert len({sample.person for sample in read_set(tmp_path)}) == count
    assert reach_of(["Ann", "teacher"]) == Reach.CLASS
    assert {reach_of(["Ann", code]) for code in ("S07", "B", "student_B", "person-1")} == {Reach.VIDEO}


def test_tracks_are_exported_and_added_by_command(tmp_path, video):
    def run(*arguments):
        return CliRunner().invoke(Program(commands=[reid]), ["reid", *map(str, arguments)])

    tracks, out = tmp_path / "tracks.csv", tmp_path / "mot.zip"
    tracks.write_text("time,tracklet,person,left,top,width,height\n0.5,0,Ann,4,4,12,24\n1.4,1,,30,8,12,24\n")
    refused = run("export", tracks, "--to", "mot", "--out", out)
    assert (refused.exit_code, out.exists()) == (2, False)
    assert "Give its video" in refused.stderr
    assert run("export", tracks, "--to", "mot", "--out", out, "--video", video).exit_code == 0
    assert [row[:6] for row in zipfile.ZipFile(out).read("gt/gt.txt").split()] == [b"16,1,4", b"33,-1,"]
    added = run("add", tmp_path / "set", video, "--labels", out, "--class", "4B", "--iou", 0)
    assert "1 of 1 labelled boxes" in added.stderr
