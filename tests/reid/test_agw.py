import itertools
import json
import math
import os
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from deskround.cli import Program
from deskround.cli.reid_train import train as train_command
from reid.errors import ModelError, ReidError
from reid.models.cpu import openvino
from reid.research.agw import forms, losses, training
from reid.research.agw.batches import augmented, balanced, by_person
from reid.research.agw.files import load_agw
from reid.research.agw.imagenet import shrink_filters, wake_outputs
from reid.research.agw.learner import Learner
from reid.research.agw.network import Agw, GeneralisedMean, NonLocal
from reid.research.agw.settings import Settings
from reid.research.agw.validation import validation_scores
from reid.research.metrics import Scores
from reid.research.samples import Form, Sample
from reid.research.sets import adding, read_set
from reid.research.splitting import split_samples

QUICK = Settings(epochs=2, height=32, epoch_batches=2, batch_people=3, batch_pictures=2)


class Stop(Exception):
    pass


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Ten simulated people: two colours each, under noise."""
    folder, random = tmp_path_factory.mktemp("set"), np.random.default_rng(0)
    with adding(folder, school_class="7B", video="monday") as addition:
        for person, colours in enumerate(random.uniform(60, 200, (10, 2, 1, 3))):
            for noise in random.normal(0, 25, (4, 32, 16, 3)):
                picture = (colours.repeat(16, axis=0) + noise).clip(0, 255).astype(np.uint8)
                addition.add(Sample(folder, f"Pupil {person}", "7B", "monday"), picture, noise[..., 0] > 0)
    return folder


@pytest.fixture(scope="module")
def split(folder):
    return split_samples(read_set(folder))


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """A narrow checkpoint, saved as the authors save theirs."""
    path = tmp_path_factory.mktemp("start") / "agw.pth"
    torch.manual_seed(0)
    torch.save(Agw(width=2).state_dict() | {"classifier.weight": torch.zeros(751, 64)}, path)
    return path


@pytest.fixture(scope="module")
def trained(split, start, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    return out, run(split, out, start)


def run(split, out, start, on_progress=lambda share: None, **changes):
    return training.train(split, out, replace(QUICK, **changes), start=start, on_progress=on_progress)


def stop_past(limit):
    def on_progress(share):
        if share > limit:
            raise Stop

    return on_progress


def keypoints(shoulders=0, hips=0, ankles=0):
    points = np.zeros((17, 3), np.float32)
    for rows, level in (slice(5, 7), shoulders), (slice(11, 13), hips), (slice(15, 17), ankles):
        points[rows] = 10, level or 50, 0.9 if level else 0.01
    return points


def test_the_losses_match_values_worked_by_hand():
    features, people = torch.tensor([[0.0], [1], [3], [5]]), torch.tensor([0, 0, 1, 1])
    # Each anchor has one positive, and two negatives at d and d + gap, whose weighted mean is
    # d + gap / (1 + e^gap): 1 - 3.238406, 1 - 2.238406, 2 - 2.268941 and 2 - 4.268941.
    margins = [-2.238406, -1.238406, -0.268941, -2.268941]
    triplet = sum(math.log(1 + math.exp(margin)) for margin in margins) / 4
    assert losses.triplet_loss(features, people).item() == pytest.approx(triplet, abs=1e-5)
    # Chances of 3/4 and 1/4 against targets of 0.95 and 0.05.
    identity = losses.identity_loss(torch.tensor([[math.log(3), 0]]), torch.tensor([0]))
    assert identity.item() == pytest.approx(0.95 * math.log(4 / 3) + 0.05 * math.log(4))

    objective = losses.Objective(people=2, length=1)
    objective.centres[:] = torch.tensor([[2.0], [3]])
    total = math.log(2) + triplet + 0.0005 * (4 + 1 + 0 + 4) / 4
    assert objective(features, 0 * features, people).item() == pytest.approx(total, abs=1e-5)
    objective.move_centres(features, people)
    assert objective.centres.flatten().tolist() == [2 - (2 + 1) / 4, 3 + (0 + 2) / 4]


@given(arrays(float, (6, 3), elements=st.integers(-200, 200)), st.permutations([0, 0, 0, 1, 1, 1]))
def test_the_triplet_loss_follows_its_formula_at_any_distance(points, people):
    def weighted(distances, sign):
        weights = [math.exp(sign * distance) for distance in distances]
        return np.average(distances, weights=weights)

    expected = 0
    for anchor in range(6):
        same, other = [], []
        for row in set(range(6)) - {anchor}:
            (same if people[row] == people[anchor] else other).append(math.dist(points[anchor], points[row]))
        expected += np.logaddexp(0, weighted(same, 1) - weighted(other, -1)) / 6
    features = torch.tensor(points, requires_grad=True)
    loss = losses.triplet_loss(features, torch.tensor(people))
    loss.backward()
    assert loss.item() == pytest.approx(expected, abs=1e-5)
    assert features.grad.isfinite().all()


def test_pooling_and_attention_follow_their_formulas():
    assert GeneralisedMean()(torch.tensor([[[[1.0, 2], [0, 3]]]])).item() == pytest.approx(9 ** (1 / 3))
    torch.manual_seed(0)
    block, maps = NonLocal(4).eval(), torch.randn(2, 4, 3, 2)
    assert torch.equal(block(maps), maps)
    torch.nn.init.ones_(block.W[1].weight)
    theta, phi, g = (layer(maps).flatten(1) for layer in (block.theta, block.phi, block.g))
    attended = (theta[:, :, None] * phi[:, None] / 6) @ g[:, :, None]
    assert torch.allclose(block(maps), maps + block.W(attended.view(2, 1, 3, 2)), atol=1e-6)


def test_the_network_has_the_keys_and_stride_of_the_authors():
    with torch.device("meta"):
        shapes = {key: tuple(value.shape) for key, value in Agw().state_dict().items()}
    assert len(shapes) == 318 + 5 * 13 + 1 + 5  # ResNet-50, non-local blocks, pooling and neck
    assert shapes["base.layer4.0.downsample.0.weight"] == (2048, 1024, 1, 1)
    assert shapes["base.NL_2.1.theta.weight"] == (1, 512, 1, 1)
    assert shapes["base.NL_3.2.W.1.running_var"] == (1024,)
    assert (shapes["global_pool.p"], shapes["bottleneck.weight"]) == ((1,), (2048,))
    assert Agw(width=1).base(torch.zeros(1, 3, 256, 128)).shape[2:] == (16, 8)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=12), st.integers(2, 5), st.integers(2, 4))
def test_batches_are_balanced(counts, people, pictures):
    groups = by_person(
        [Sample(None, str(person)) for person, count in enumerate([2, 2, *counts]) for _ in range(count)]
    )
    for samples, labels in itertools.islice(balanced(groups, people, pictures, np.random.default_rng(0)), 8):
        assert np.unique(labels, return_counts=True)[1].tolist() == [pictures] * min(people, len(groups))
        for label in set(labels):
            drawn = {sample for sample, own in zip(samples, labels, strict=True) if own == label}
            assert drawn <= set(groups[label])
            assert len(drawn) == min(pictures, len(groups[label])) > 1


def test_the_mask_is_a_fourth_channel_that_moves_with_the_picture(split):
    sample = split.training[0]
    picture = forms.normalised(forms.shaped(sample, Form.MASK, 32))
    assert np.array_equal(picture[..., 3], np.where(np.asarray(Image.open(sample.mask)), 1, -1))
    picture[..., 0] = picture[..., 3]
    changed = [augmented(picture, np.random.default_rng(seed)) for seed in range(20)]
    assert all(np.array_equal(one[..., 0], one[..., 3]) and one.shape == picture.shape for one in changed)
    assert len({one.tobytes() for one in changed}) > 10


@pytest.mark.parametrize(
    ("points", "ends"),
    [
        (keypoints(30, 80, 95), (0.3, 0.8, 1)),
        (keypoints(30, 80), (0.3, 0.8, 1.6)),
        (keypoints(shoulders=39), (0.39, 1.5, 3)),
        (keypoints(hips=60, ankles=90), (0.156, 0.6, 1)),
        (keypoints(80, 30, 95), (0.13, 0.5, 1)),
        (keypoints(), (0.13, 0.5, 1)),
        (keypoints() * np.nan, (0.13, 0.5, 1)),
    ],
)
def test_the_rule_for_missing_keypoints(points, ends):
    assert forms.sections(points, 100) == pytest.approx(ends)


def test_alignment_gives_13_37_50_and_leaves_hidden_legs_blank(tmp_path):
    bands = np.uint8(255 * np.eye(3)).repeat([30, 50, 20], axis=0)[:, None].repeat(40, axis=1)
    Image.fromarray(bands).save(tmp_path / "bands.png")
    whole, seated = (
        forms.shaped(Sample(tmp_path / "bands.png", "", keypoints=points), Form.KEYPOINTS, 256)
        for points in (keypoints(30, 80, 95), keypoints(30, 80))
    )
    assert whole.shape == (256, 128, 3)
    assert np.bincount(whole[:, 0].argmax(axis=1)).tolist() == [33, 95, 128]
    assert np.array_equal(seated[:128], whole[:128])
    assert np.abs(forms.normalised(seated[160:])).max() < 0.01


def test_validation_never_matches_a_picture_with_itself_or_its_own_video():
    samples = [Sample(None, person, video=video) for person, video in ["A1", "A1", "A2", "B1", "B1"]]
    angles = np.radians([0, 1, 90, 30, 31])
    scores = validation_scores(np.column_stack([np.cos(angles), np.sin(angles)]), samples)
    assert scores.rank1 == pytest.approx(2 / 5)


def test_loading_runs_no_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mknod, (str(tmp_path / "written"),)

    torch.save({"base.conv1.weight": Payload()}, tmp_path / "bad.pth")
    with pytest.raises(ModelError, match="could run code"):
        load_agw(tmp_path / "bad.pth")
    assert not (tmp_path / "written").exists()


def test_keys_that_do_not_match_are_named(start, tmp_path):
    weights = torch.load(start, weights_only=True)
    weights["pool.p"] = weights.pop("global_pool.p")
    weights["bottleneck.weight"] = torch.ones(3)
    safetensors.torch.save_file(weights, tmp_path / "other.safetensors")
    with pytest.raises(ModelError) as caught:
        load_agw(tmp_path / "other.safetensors")
    assert "Missing: global_pool.p. Unknown: pool.p. Of another shape: bottleneck.weight." in str(
        caught.value
    )


@pytest.mark.models
def test_imagenet_weights_tell_simulated_people_apart_and_are_readied_for_training(split):
    model = load_agw(None)
    model.height = 64
    features = model.embed(split.test)
    assert validation_scores(features, split.test).rank1 == 1
    shrink_filters(model.network.base)
    assert (features * model.embed(split.test)).sum(axis=1) == pytest.approx(1, abs=0.02)
    assert model.network.base.layer3[0].conv2.weight.std().item() == pytest.approx(0.01, rel=0.1)
    wake_outputs(model.network.base)
    assert np.median(model.embed(split.test)) > 100 * np.median(features)


def test_steps_lower_the_loss_and_leave_frozen_stages_alone(split, start):
    model = load_agw(start)
    model.height = 32
    model.network.base.freeze(1)
    before = {key: value.clone() for key, value in model.network.named_parameters()}
    learner, pictures = Learner(model, people=2), model.inputs(split.test)
    values = [learner.step(pictures, np.arange(2).repeat(4), 0.003).item() for _ in range(8)]
    assert values[-1] < 0.8 * values[0]
    still = {key for key, value in model.network.named_parameters() if torch.equal(value, before[key])}
    assert {"base.conv1.weight", "base.layer1.2.conv3.weight", "bottleneck.bias"} <= still
    assert not still & {"base.layer2.0.conv1.weight", "base.NL_3.0.W.1.weight", "global_pool.p"}


def test_a_run_ends_as_a_model_folder_whose_onnx_agrees(trained, split):
    out, summary = trained
    assert sorted(path.name for path in out.iterdir()) == ["model.json", "model.onnx", "model.safetensors"]
    assert json.loads((out / "model.json").read_text()) == summary
    assert "Pupil" not in str(summary)
    model = load_agw(out)
    assert (model.name, model.height) == (summary["name"], 32)
    compiled = openvino.Core().compile_model(out / "model.onnx", "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    features = compiled(model.inputs(split.test).transpose(0, 3, 1, 2))[0]
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    assert (features * model.embed(split.test)).sum(axis=1) == pytest.approx(1, abs=0.01)


def test_an_interrupted_run_resumes_to_the_same_result(trained, split, start, tmp_path):
    with pytest.raises(Stop):
        run(split, tmp_path, start, stop_past(0.5))
    with pytest.raises(ReidError, match="unfinished run with other pictures"):
        run(replace(split, training=split.training[1:]), tmp_path, start)
    shares = []
    assert run(split, tmp_path, start, shares.append) == trained[1]
    assert min(filter(None, shares)) == 0.4
    assert shares == sorted(shares)
    assert run(split, tmp_path, start) == trained[1]
    with pytest.raises(ReidError, match="another model"):
        run(split, tmp_path, start, seed=1)


def test_it_stops_early_and_keeps_the_best(split, start, tmp_path, monkeypatch):
    seen, marks = [], iter([0.2, 0.6, 0.5, 0.4])

    def scripted(features, samples):
        seen.append((features, samples))
        return Scores(0, next(marks))

    monkeypatch.setattr(training, "validation_scores", scripted)
    summary = run(split, tmp_path, start, form=Form.MASK, epochs=9, patience=2)
    assert (summary["best_epoch"], len(summary["history"]), summary["stopped_early"]) == (1, 4, True)
    kept = load_agw(tmp_path).embed(seen[0][1])
    assert [np.array_equal(kept, features) for features, _ in seen] == [False, True, False, False]


def test_the_command_trains_and_refuses_bad_input_with_one_message(folder, start, tmp_path):
    def command(*options):
        arguments = ["train", folder, "--out", tmp_path / "model", "--start", start, *options]
        return CliRunner().invoke(Program(commands=[train_command]), list(map(str, arguments)))

    for options, cause in [
        (["--form", "keypoints"], "needs keypoints"),
        (["--epochs", 0], "epochs must be from 1"),
        (["--start", folder / "index.csv"], "damaged"),
        (["--out", folder], "other files"),
    ]:
        result = command(*options)
        assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
        assert cause in result.stderr
    result = command("--form", "mask", "--epochs", 1, "--height", 32)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Split by person: trained on 6 people" in result.stderr
    assert load_agw(tmp_path / "model").form == Form.MASK
