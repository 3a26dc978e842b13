"""The paper's equations against plain loops, and its commands on simulated crops."""

import json
import math
from collections import Counter
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.signal import correlate2d

from deskround.cli import main
from reid.errors import ModelError
from reid.posture import baselines, comparison, methods
from reid.posture.dataset import DatasetError, Example, crops_of, read_examples
from reid.posture.kinds import Pose
from reid.posture.paper import fusion, network, preprocessing, training
from reid.posture.paper.files import load_paper_model, to_bytes
from reid.posture.paper.model import Model

POSES = [Pose.FORWARD, Pose.DOWN, Pose.HAND_RAISED]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Threads only wait for each other on tensors this small."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def simulated_crop(pose, random):
    crop = random.integers(150, 200, (80, 80, 3), np.uint8)
    x = 40 + int(random.integers(-3, 4))
    cv2.rectangle(crop, (x - 18, 45), (x + 18, 80), (40, 60, 140), -1)
    cv2.circle(crop, (x, 48 if pose == Pose.DOWN else 24), 14, (20, 20, 20), -1)
    if pose == Pose.HAND_RAISED:
        cv2.line(crop, (x + 22, 50), (x + 28, 4), (40, 60, 140), 8)
    return crop


def sort_crops(folder, rooms, poses=POSES, seed=0):
    random = np.random.default_rng(seed)
    for room in rooms:
        for pose in poses:
            place = folder / room / pose.name.title().replace("_", " ")
            place.mkdir(parents=True)
            for number in range(4):
                Image.fromarray(simulated_crop(pose, random)).save(place / f"{number}.JPG")
    return folder


def posture(*arguments):
    return CliRunner().invoke(main, ["posture", *map(str, arguments)])


def noise(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(0, 0.6, shape))


def weight(values, centre, behaviours):
    return math.exp(-(math.dist(values.tolist(), centre.tolist()) ** 2) / behaviours)


@pytest.mark.parametrize(("row", "column"), [(30, 20), (0, 63)])
def test_a_pixel_is_z_scored_among_its_neighbours(row, column):
    picture = np.random.default_rng(0).uniform(60, 180, (64, 64))
    scaled = (picture - picture.min()) / np.ptp(picture)
    down, across = np.indices((64, 64)) - np.array([row, column])[:, None, None]
    weights = np.exp(-(down**2 + across**2) / 32) * (np.maximum(abs(down), abs(across)) <= 12)
    mean = np.average(scaled, weights=weights)
    expected = (scaled[row, column] - mean) / (
        np.average((scaled - mean) ** 2, weights=weights) + 0.01
    ) ** 0.5
    found = preprocessing.standardise(torch.tensor(picture[None], dtype=torch.float32))
    assert found[0, row, column].item() == pytest.approx(expected, abs=1e-4)


def test_a_stage_pools_the_absolute_tanh_of_a_convolution():
    stage, picture = network.Stage(1, 1, 3, 1).double().requires_grad_(False), noise(1, 1, 6, 6)
    sums = correlate2d(picture[0, 0].numpy(), stage.weight[0, 0].numpy(), "same") + stage.bias.item()
    assert stage(picture)[0, 0].numpy() == pytest.approx(abs(np.tanh(sums)).reshape(3, 2, 3, 2).max((1, 3)))


def test_the_unshared_layer_has_a_kernel_for_each_place():
    layer, maps = network.Unshared(2, 1, 3).double().eval().requires_grad_(False), noise(1, 2, 3, 3)
    patches = [maps[0, :, y : y + 2, x : x + 2].flatten() for y in (0, 1) for x in (0, 1)]
    expected = [math.tanh(patch @ kernel[:, 0]) for patch, kernel in zip(patches, layer.kernels, strict=True)]
    assert layer(maps)[0].tolist() == pytest.approx(expected, abs=1e-4)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(count=st.integers(2, 5), subspaces=st.integers(1, 4), seed=st.integers(0, 1000))
def test_the_fusions_follow_equations_10_to_17(count, subspaces, seed):
    shapes = [(count, 3), (subspaces, 3, 2), (subspaces, 2), (3,), (count, count), (count, count, 3)]
    salient, mappings, centres, centre, scores, templates = (
        noise(*shape, seed=seed + number) for number, shape in enumerate(shapes)
    )
    fused = [
        sum(weight(each @ mapping, middle, count) * (each @ mapping) for each in salient)
        for mapping, middle in zip(mappings, centres, strict=True)
    ]
    assert torch.allclose(fusion.fuse_subspaces(salient[None], mappings, centres)[0], torch.cat(fused))

    weights = [weight(each, centre, count) for each in salient]
    decision = sum(weights[k] * scores[k].softmax(0) for k in range(count)) / sum(weights)
    assert torch.allclose(fusion.fuse_decisions(salient[None], scores.log_softmax(1), centre).exp(), decision)

    similarities = [
        sum(
            weights[k] * weight(other, centre, count) * float(own @ other / own.norm() / other.norm())
            for k, (own, other) in enumerate(zip(salient, template, strict=True))
        )
        for template in templates
    ]
    assert fusion.match_templates(salient[None], templates, centre)[0].tolist() == pytest.approx(similarities)


def test_the_loss_is_the_mean_of_three_plus_the_hinge():
    votes = [torch.tensor([[share, 1 - share]]).log() for share in (1 / 2, 1 / 4, 0.9, 1 / 8)]
    verdict = fusion.Verdict(torch.tensor([[2.0, -0.5]]), *votes, salient=None)
    assert verdict.loss(torch.tensor([0])).item() == pytest.approx(math.log(4) + 0.25)


def test_a_common_pose_is_sampled_and_a_rare_one_kept():
    examples = [Example(Path(f"{n}.jpg"), (0, 0, 9, 9), POSES[n % 100 == 0], "4B") for n in range(700)]
    sample = comparison.sampled(examples)
    assert Counter(example.pose for example in sample) == {Pose.FORWARD: 500, Pose.DOWN: 7}
    assert sample == comparison.sampled(examples)


def test_the_measures_of_a_worked_example():
    probabilities = np.array([[0.8, 0.2], [0.6, 0.4], [0.3, 0.7], [0.1, 0.9]])
    assert comparison.measures(np.log(probabilities), np.array([0, 0, 0, 1])) == pytest.approx(
        {"accuracy": 3 / 4, "balanced_accuracy": 5 / 6, "mae": 0.35, "mre": 2 / 3, "mse": 0.175}
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = sort_crops(tmp_path_factory.mktemp("crops"), ["4B"])
    (folder / "4B/Down/._0.JPG").write_text("what macOS leaves")
    with patch.multiple(training, EPOCHS=8, PICTURES_A_STEP=12):
        result = posture("train", folder, "--out", folder / "paper.safetensors", "--subspaces", 3)
    assert (result.exit_code, result.stdout) == (0, ""), result.output
    return folder / "paper.safetensors"


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    examples = read_examples(sort_crops(tmp_path_factory.mktemp("unseen"), ["5A"], seed=1))
    return list(crops_of(examples)), np.array([example.pose for example in examples])


def test_a_trained_file_reads_new_crops(trained, unseen):
    (crops, poses), paper = unseen, load_paper_model(trained)
    answers = paper.log_probabilities([*crops, np.zeros_like(crops[0])])
    assert np.mean(answers[:-1].argmax(1) == poses) > 0.9
    assert np.exp(answers).sum(1) == pytest.approx(1, abs=1e-5)
    assert np.isfinite(answers).all() and (answers[:, [Pose.CANNOT_TELL, Pose.TURNED]] < -20).all()
    assert paper.log_probabilities([]).shape == (0, len(Pose))
    assert len(paper.model.fusion.mappings) == 3


def test_every_part_takes_part_in_the_answer(trained, unseen):
    paper, crops = load_paper_model(trained), unseen[0][:1]
    before = paper.log_probabilities(crops)
    for name, tensor in paper.model.state_dict().items():
        if tensor.is_floating_point():
            saved = tensor.clone()
            tensor += noise(*tensor.shape).abs()
            assert abs(paper.log_probabilities(crops) - before).max() > 1e-4, name
            tensor.copy_(saved)


def test_the_name_follows_the_weights(trained, tmp_path):
    (tmp_path / trained.name).write_bytes(to_bytes(Model(POSES, 3)))
    assert load_paper_model(tmp_path / trained.name).name != load_paper_model(trained).name


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[:90000] + bytes([data[90000] ^ 1]) + data[90001:],
        lambda data: safetensors.torch.save({"weight": torch.zeros(3)}),
        lambda data: to_bytes(Model(POSES, 3, features=7)),
    ],
)
def test_a_wrong_or_damaged_file_is_refused(trained, tmp_path, spoil):
    (tmp_path / "model").write_bytes(spoil(trained.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        load_paper_model(tmp_path / "model")


def test_a_baseline_learns_from_a_rooms_own_labels(unseen):
    crops, poses = unseen
    rows, known = baselines.hog_features(crops), poses != Pose.DOWN
    fitted = baselines.fit_linear(0.01)(rows[known], poses[known])
    adapted = fitted.adapted(rows[~known][:2], poses[~known][:2])
    assert (fitted.log_probabilities(rows).argmax(1) == poses).tolist() == known.tolist()
    assert (adapted.log_probabilities(rows).argmax(1) == poses).all()


def test_the_papers_model_learns_on_in_a_copy(trained, unseen, monkeypatch):
    monkeypatch.setattr(training, "PICTURES_A_STEP", 12)
    monkeypatch.setattr(training, "ADAPTING_DRAWS", 600)
    rows, poses = preprocessing.preprocess(unseen[0]), unseen[1]
    model, swapped = load_paper_model(trained).model, np.roll(poses, 4)
    before = model.log_probabilities(rows)
    further = training.train_further(model, rows, swapped, np.ones(len(rows)))
    assert np.mean(further.log_probabilities(rows).argmax(1) == swapped) > 0.6
    assert (model.log_probabilities(rows) == before).all()


def test_no_method_is_trained_on_the_room_left_out(unseen, monkeypatch):
    monkeypatch.setattr(training, "EPOCHS", 3)
    monkeypatch.setattr(comparison, "SUBSPACES", [5])
    crops, poses = unseen
    # The rooms share their pictures and contradict each other, so only a leak can be right.
    rows, labels = baselines.lbp_features(crops * 2), np.r_[poses, np.roll(poses, 4)]
    method = partial(methods.try_linear, baselines.fit_linear(1), rows, labels)
    result = comparison.compare({"LBP": method}, labels, np.repeat(["a", "b"], len(crops)))
    assert result.methods.accuracy.tolist() == result.subspaces.accuracy.tolist() == [0, 0]


@pytest.mark.models
def test_compare_writes_its_tables_and_report(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "EPOCHS", 2)
    monkeypatch.setattr(training, "FEWEST_STEPS", 1)
    monkeypatch.setattr(comparison, "SUBSPACE_EPOCHS", 2)
    monkeypatch.setattr("reid.posture.training.STEPS", 20)
    monkeypatch.setattr("reid.posture.training.CROPS_A_STEP", 8)
    # A site's choice of the paper's model must not stand in for ours.
    monkeypatch.setenv("DESKROUND_POSTURE_MODEL", str(tmp_path / "absent"))
    result = posture("compare", sort_crops(tmp_path / "crops", ["=1+1", "<i>"]), "--out", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (0, ""), result.output
    scores, curves, subspaces = (
        pd.read_csv(tmp_path / f"out/{name}.csv") for name in ("methods", "convergence", "subspaces")
    )
    assert list(scores.method.unique()) == ["Deskround", "The paper's", "HOG", "LBP", "ResNet-50"]
    assert set(scores.room) == {"'=1+1", "<i>"}
    assert scores.query("method in ['Deskround', 'HOG', 'ResNet-50']").accuracy.min() > 0.8
    assert curves.epoch.tolist() == [1, 2] * 10
    assert subspaces.subspaces.tolist() == [5, 10, 20, 30, 40, 50] * 10
    assert '<th scope="row">&lt;i&gt;</th>' in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("command", "poses", "extra", "cause"),
    [
        ("train", [], None, "no labelled pictures"),
        ("train", POSES[:1], None, "only the pose forward"),
        ("train", POSES, "4B/asleep/0.jpg", "not named after a pose"),
        ("train", POSES, "4B/0.jpg", "not in a room's folder"),
        ("train", POSES, "4B/Down/9.jpg", "9.jpg cannot be read"),
        ("compare", POSES, None, "two are needed"),
    ],
)
def test_bad_crops_get_one_message(tmp_path, command, poses, extra, cause):
    sort_crops(tmp_path, ["4B"], poses)
    if extra:
        (tmp_path / extra).parent.mkdir(exist_ok=True)
        (tmp_path / extra).write_text("no picture")
    result = posture(command, tmp_path, "--out", tmp_path / "out.safetensors")
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "out.safetensors").exists()


def test_a_simulated_clabehavior_is_split_by_room(tmp_path):
    coco, names = tmp_path / "dataset/coco", ["write", "lookup", "turn_head", "stand"]
    for part in ("annotations", "val2017"):
        (coco / part).mkdir(parents=True)
    for number, (width, colour) in enumerate([(3840, "white"), (64, "gold"), (64, "steelblue"), (64, "red")]):
        Image.new("RGB", (width, 16), colour).save(coco / f"val2017/{number}.jpg")
    labels = {
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "images": [{"id": number, "file_name": f"{number}.jpg"} for number in range(4)],
        "annotations": [{"image_id": n, "category_id": n, "bbox": [1, 2, 3, 4]} for n in range(4)],
    }
    (coco / "annotations/instances_val2017.json").write_text(json.dumps(labels))
    assert read_examples(tmp_path) == read_examples(coco)
    found = [(example.room, example.pose) for example in read_examples(coco)]
    assert found == [("white", Pose.DOWN), ("yellow", Pose.FORWARD), ("blue", Pose.TURNED)]
    (coco / "val2017/1.jpg").unlink()
    with pytest.raises(DatasetError, match=r"1\.jpg cannot be read"):
        read_examples(coco)
