import json
import math
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.manifold import spectral_embedding as reference_embedding
from sklearn.metrics import average_precision_score

from reid.arrays import unit
from reid.errors import ModelError
from reid.research.audit import audit, told_apart
from reid.research.errors import SetError
from reid.research.evaluation import evaluate
from reid.research.keys import marks_of, unseen
from reid.research.metrics import retrieval_scores
from reid.research.models import LoadedModel
from reid.research.pages import report_body, report_files
from reid.research.provenance import read_seen, record_people
from reid.research.report import METHODS, Report
from reid.research.retrieval import Retrieval, mapped
from reid.research.samples import Form, Sample
from reid.research.spectral import spectral_embedding
from reid.research.splitting import split_samples


def lesson(school_class, people=4, frames=1, prefix=None):
    """Simulated: person n sits at 100n, and drifts by n pixels a frame."""
    return [
        Sample(
            Path(),
            f"{prefix or school_class}/{person}",
            school_class,
            prefix or "video",
            frame / 2,
            (100 * person + frame * person, 50, 40, 80),
            (1000, 500),
            skin_tone=str(1 + person % 2),
        )
        for frame in range(frames)
        for person in range(people)
    ]


class SimulatedModel:
    name, form = "<script>simulated", Form.PLAIN

    def embed(self, samples):
        self.shown = {sample.person for sample in samples}
        embeddings = np.eye(16)[[int(sample.person.rpartition("/")[2]) for sample in samples]]
        return unit(embeddings + 0.03 * np.random.default_rng(0).standard_normal(embeddings.shape))


def at_angles(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def people_of(samples):
    return {sample.person for sample in samples}


def test_rank1_and_map_as_worked_out_by_hand():
    gallery, people = at_angles(10, 20, 30, 40), list("abab")
    # a is at ranks 1 and 3, b at 2 and 4, and c is not in the gallery.
    scores = retrieval_scores(at_angles(0, 0, 0), list("abc"), gallery, people)
    assert scores == pytest.approx((1 / 2, ((1 + 2 / 3) / 2 + (1 / 2 + 2 / 4) / 2) / 2))
    cameras = {"query_cameras": [1], "gallery_cameras": [1, 1, 2, 2]}
    assert retrieval_scores(at_angles(0), ["a"], gallery, people, **cameras) == (0, 1 / 2)


def test_map_agrees_with_scikit_learn():
    features, people = unit(np.random.default_rng(0).standard_normal((40, 5))), np.arange(40) % 4
    expected = [
        average_precision_score(people[20:] == people[row], features[20:] @ features[row])
        for row in range(20)
    ]
    assert retrieval_scores(features[:20], people[:20], features[20:], people[20:]).mean_ap == pytest.approx(
        np.mean(expected)
    )


def test_the_audit_as_worked_out_by_hand():
    # a's boxes are 20° apart. b's are 50° and 25° from the first, and 30° and 5° from the second.
    chances = told_apart(list("aabbcc"), at_angles(0, 20, 50, 25, 1, 2), {"a": "1", "b": "1", "c": "2"})
    assert (chances["a"], "c" in chances) == (3 / 4, False)

    values = {"1": [1.0] * 20, "2": [0.7] * 20, "3": [0.7] * 10, "4": [0.1] * 4}
    tones = {f"{tone} {at}": tone for tone, own in values.items() for at in range(len(own))}
    found = audit({person: values[tone][0] for person, tone in tones.items()}, tones)
    # 41 of 50 are told apart, so 16.4, 16.4 and 8.2 are expected, for 20, 14 and 7.
    chi2 = (3.6**2 / 20 + 2.4**2 / 20 + 1.2**2 / 10) / (0.82 * 0.18)
    test = found["test"]
    assert (test["chi2"], test["df"], test["p"], test["least_expected"]) == pytest.approx(
        (chi2, 2, math.exp(-chi2 / 2), 1.8)
    )
    assert [group["is_tested"] for group in found["groups"]] == [True, True, True, False]


@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 30)), min_size=3, unique_by=lambda pair: pair[1]),
    st.integers(0, 99),
)
def test_nobody_is_in_two_parts(pupils, seed):
    samples = [Sample(Path(), str(person), str(school_class)) for school_class, person in pupils]
    samples += [Sample(Path(), "teacher", school_class) for school_class in "012"]
    split = split_samples(samples, seed)
    parts = split.training, split.validation, split.test
    assert all(parts) and sum(map(len, parts)) == len(samples)
    for field in {"person", "school_class" if split.by == "class" else "person"}:
        sides = Counter(value for part in parts for value in {getattr(sample, field) for sample in part})
        assert set(sides.values()) == {1}


@pytest.mark.parametrize(("classes", "by"), [("a", "person"), ("abcde", "class")])
def test_the_split_is_six_two_two(classes, by):
    split = split_samples([sample for name in classes for sample in lesson(name, 10 // len(classes))], 3)
    assert (len(split.training), len(split.validation), len(split.test), split.by) == (6, 2, 2, by)


def test_track_numbers_of_two_videos_may_be_the_same_children():
    monday, tuesday = lesson("a", prefix="a/monday"), lesson("a", prefix="a/tuesday")
    with pytest.raises(SetError, match="both sides"):
        split_samples(monday + tuesday, 0)
    assert unseen(monday + tuesday, marks_of(monday[:3])) == monday[3:]


def test_a_model_is_never_scored_on_its_own_people_though_the_set_grows(tmp_path):
    samples = [sample for name in "abcde" for sample in lesson(name, 2, 3)]
    split = split_samples(samples, 0)
    (tmp_path / "model.json").write_text('{"best_epoch": 1}')
    with pytest.raises(ModelError, match="could be scored"):
        read_seen(tmp_path)
    record_people(tmp_path, split)
    model = LoadedModel(
        "trained", Form.PLAIN, read_seen(tmp_path / "model.safetensors"), SimulatedModel().embed
    )
    again = lesson(split.training[0].school_class, 2, 3, prefix=f"{split.training[0].school_class}/later")
    report = evaluate(samples + again + lesson("f", 2, 3), [model], galleries=[1], draws=1, seed=7)
    assert {row["class"] for row in report.people} == {split.test[0].school_class, "f"}
    assert "6:2:2 by class" in report_body(report)


def test_clusters_are_named_by_the_gallery():
    clusters, gallery = np.array([0, 0, 1, 0, 0, 0, 1]), np.array([[0, 1, 2], [3, 4, 5]])
    assert mapped(clusters, gallery, np.ones((7, 2))).tolist() == [1, 1, 0, 1, 1, 1, 0]


@pytest.mark.parametrize("alpha", [1.0, 0.0])
def test_spectral_embeddings_agree_with_the_papers_formula(alpha):
    random, frames = np.random.default_rng(0), np.arange(750) // 3
    light = np.repeat(random.standard_normal((250, 6)), 3, axis=0)
    features = unit(np.tile(np.eye(6)[:3], (250, 1)) + 0.2 * light + 0.1 * random.standard_normal((750, 6)))
    squares = np.square(features[:, None] - features).sum(axis=2)
    affinity = np.exp(-squares / (2 * 0.35**2 * np.median(squares)))
    affinity = np.where(frames[:, None] == frames, np.minimum(alpha, affinity), affinity)
    expected = unit(reference_embedding(affinity, n_components=3, drop_first=False, random_state=0))
    for most_dense in (750, 0):
        found = spectral_embedding(features.astype(np.float32), frames, 3, alpha=alpha, most_dense=most_dense)
        assert np.abs(found @ found.T - expected @ expected.T).max() < 0.02


@pytest.mark.parametrize("most_dense", [4, 0])
def test_the_constraint_parts_two_look_alikes_in_one_frame(most_dense):
    features, frames = at_angles(0, 10, 40, 50).astype(np.float32), np.array([0, 0, 1, 1])
    features = np.column_stack([features * 0.8, [0.6, -0.6, 0.6, -0.6] * np.full(4, 0.3, np.float32)])
    for alpha, partner in ((1, 1), (0, 2)):
        found = spectral_embedding(
            unit(features).astype(np.float32), frames, 2, alpha=alpha, most_dense=most_dense
        )
        assert 1 + (found[1:] @ found[0]).argmax() == partner


def test_joint_assignment_never_gives_a_name_twice_in_a_frame():
    features = unit(np.random.default_rng(0).standard_normal((40, 8))).astype(np.float32)
    named = Retrieval(lesson("a", 4, 10), features).joint(np.arange(4)[:, None])
    assert (np.sort(named.reshape(10, 4)) == np.arange(4)).all()
    assert named[:4].tolist() == [0, 1, 2, 3]


def test_a_report_from_json_to_files():
    samples = lesson("=4B", 10, 14)
    shares = []
    report = evaluate(samples, [SimulatedModel()], galleries=[3, 1], draws=2, on_progress=shares.append)
    report = Report.from_json(json.loads(json.dumps(report.to_json(), allow_nan=False)))
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)
    assert [(row["method"], row["gallery"]) for row in report.results] == [
        (m, g) for m in METHODS for g in (1, 3)
    ]
    assert {row["rank1"] for row in report.results} == {1}
    assert report.selection["queries"] == 10 * (14 - 3)
    assert report.people[2]["position_variance"] == pytest.approx((14**2 - 1) / 12 * (2 / 1000) ** 2)
    files = {name: content.decode() for name, content in report_files(report).items()}
    assert "\n'=4B," in files["people.csv"]
    assert "<script" not in files["report.html"] and "<img" not in files["report.html"]
    assert "too small to rely on" in files["report.html"]


def test_the_labels_of_queries_reach_no_method():
    samples = lesson("a", 3, 12)

    class Swapping(SimulatedModel):
        """People change embeddings for the last frames, so only a method that saw the answers is right."""

        def embed(self, samples):
            return super().embed(
                [replace(each, person=f"{(row + (row >= 24)) % 3}") for row, each in enumerate(samples)]
            )

    report = evaluate(
        [replace(each, time=each.time * 20) for each in samples], [Swapping()], galleries=[1], draws=2
    )
    assert max(row["rank1"] for row in report.results) < 0.7
    assert "tracking was not run" in report_body(report)


def test_the_web_process_can_import_labels_and_reports():
    modules = "analytics.readers.boxes, reid.research.label_writers, reid.research.pages"
    code = f"import sys, {modules}; sys.exit(bool({{'torch', 'openvino', 'django'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0
