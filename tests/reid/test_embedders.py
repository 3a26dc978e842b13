import importlib.util
import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from reid.arrays import unit
from reid.errors import ModelError
from reid.models.loading import load_detector, load_embedder
from reid.models.onnx_embedder import OnnxEmbedder
from reid.scanning.appearance import LENGTH, PROJECTED, embed

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
COLOURS = np.random.default_rng(0).integers(256, size=(11, 3), dtype=np.uint8)
CROPS = [np.tile(colour, (20 + 30 * index, 9 + index, 1)) for index, colour in enumerate(COLOURS)]
WEIGHTS = np.random.default_rng(1).normal(size=(7, 3)).astype(np.float32)
EXPECTED = unit((COLOURS / 255 - MEAN) / STD @ WEIGHTS.T)


def save_model(folder, shape=("n", 3, 32, 16), first=(), weights=WEIGHTS, pooled=True, **settings):
    """A pointwise convolution and a mean, after the sums in `first`."""
    constants = [numpy_helper.from_array(weights[..., None, None], "weights")]
    nodes = []
    for index, (kind, value) in enumerate(first):
        constants.append(numpy_helper.from_array(np.float32(value).reshape(1, -1, 1, 1), f"c{index}"))
        nodes.append(helper.make_node(kind, [f"x{index}", f"c{index}"], [f"x{index + 1}"]))
    nodes.append(helper.make_node("Conv", [f"x{len(first)}", "weights"], ["map"]))
    nodes.append(helper.make_node("GlobalAveragePool" if pooled else "Relu", ["map"], ["y"]))
    ends = [[helper.make_tensor_value_info(name, 1, sides)] for name, sides in [("x0", shape), ("y", None)]]
    graph = helper.make_graph(nodes, "test", *ends, constants)
    folder.mkdir(exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx")
    if settings:
        (folder / "model.json").write_text(json.dumps(settings))
    return folder


@pytest.mark.parametrize(
    "model",
    [
        {"architecture": "agw", "rank_1": 0.5},
        {"shape": ("n", 3, "h", "w"), "height": 40, "width": 20},
        {"shape": (1, 3, 32, 16), "first": [("Sub", 255 * MEAN), ("Div", 255 * STD)]},
        {"shape": (4, 3, 32, 16), "first": [("Sub", MEAN), ("Div", STD)]},
        {"first": [("Mul", 1 / 255), ("Sub", MEAN), ("Div", STD)]},
        {"weights": WEIGHTS[:, ::-1], "channels": "bgr"},
        {"mean": list(255 * MEAN), "std": list(255 * STD)},
        {"weights": np.float32(WEIGHTS / STD), "mean": list(MEAN), "std": [1, 1, 1]},
    ],
)
def test_every_kind_of_export_gives_the_same_features(tmp_path, model):
    embedder = OnnxEmbedder(save_model(tmp_path, **model))
    assert embedder(CROPS) == pytest.approx(EXPECTED, abs=0.03)
    assert embedder([]).shape == (0, 7)


def test_the_name_follows_whatever_changes_the_features(tmp_path):
    folder = tmp_path / "agw"
    plain, noted, *others = (
        OnnxEmbedder(save_model(folder, **model)).name
        for model in [{}, {"note": "x"}, {"weights": -WEIGHTS}, {"channels": "BGR"}]
    )
    assert plain == noted and plain.startswith("agw@")
    assert len({plain, *others}) == 3


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"shape": ("n", 4, 32, 16), "weights": np.ones((7, 4), np.float32)}, "4 channels"),
        ({"pooled": False}, "a row of"),
        ({"weights": 0 * WEIGHTS}, "does not tell"),
        ({"shape": (1, 3, 4000, 16)}, "more than 1024"),
        ({"height": 64}, "height of 32"),
        ({"mean": [0, 0, 0]}, "both mean and std"),
        ({"mean": [0, 0, 0], "std": [0, 1, 1]}, "three numbers"),
        ({"channels": "grey"}, "RGB or BGR"),
    ],
)
def test_an_unsuitable_model_is_refused_with_the_cause(tmp_path, model, message):
    with pytest.raises(ModelError, match=message):
        OnnxEmbedder(save_model(tmp_path, **model))


@pytest.mark.parametrize("name", ["model.onnx", "model.json"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_that_is_cut_off_is_refused(tmp_path, name, kept):
    path = save_model(tmp_path, note="x") / name
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ModelError, match="damaged"):
        OnnxEmbedder(tmp_path)


def test_weights_in_another_file_must_be_in_the_folder(tmp_path):
    path = save_model(tmp_path / "model") / "model.onnx"
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="data", size_threshold=0)
    assert OnnxEmbedder(path.parent)(CROPS) == pytest.approx(EXPECTED, abs=0.03)
    outside = (path.parent / "data").rename(tmp_path / "data")
    with pytest.raises(ModelError, match="missing"):
        OnnxEmbedder(path.parent)
    (path.parent / "link").symlink_to(outside)
    for location in ["../data", str(outside), "link"]:
        model = onnx.load(path, load_external_data=False)
        model.graph.initializer[0].external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        with pytest.raises(ModelError, match="outside its folder"):
            OnnxEmbedder(path.parent)


@pytest.mark.parametrize("length", [7, 2048])
def test_descriptions_keep_their_length_and_the_models_distances(tmp_path, length):
    weights = np.random.default_rng(2).normal(size=(length, 3)).astype(np.float32)
    embedder = OnnxEmbedder(save_model(tmp_path, weights=weights))
    picture = np.tile(np.repeat(COLOURS, 20, axis=0), (40, 1, 1))
    boxes = np.array([(20 * index, 0, 20, 40) for index in range(len(COLOURS))], float)
    embeddings, own = embed(picture, boxes, embedder), embedder(CROPS)
    assert embeddings.shape == (len(COLOURS), LENGTH)
    assert embeddings[:, :PROJECTED] @ embeddings[:, :PROJECTED].T == pytest.approx(own @ own.T, abs=0.1)


def test_a_folder_is_loaded_once_until_it_changes(tmp_path, monkeypatch):
    site, study = save_model(tmp_path / "site"), save_model(tmp_path / "study")
    monkeypatch.setenv("DESKROUND_EMBEDDER", str(site))
    embedder, name = load_embedder(study)
    assert name.startswith("study@") and load_embedder()[1].startswith("site@")
    assert load_embedder(study)[0] is embedder
    assert load_embedder(save_model(study, channels="BGR"))[1] != name
    shutil.rmtree(study)
    with pytest.raises(ModelError, match="study could not be loaded"):
        load_embedder(study)


@pytest.mark.skipif(bool(importlib.util.find_spec("detectron2")), reason="Detectron2 is installed")
@pytest.mark.parametrize(
    ("setting", "message"), [("Detectron2:Mask", "not installed"), ("detectron2", "one of")]
)
def test_asking_for_detectron2_says_what_is_needed(monkeypatch, setting, message):
    monkeypatch.setenv("DESKROUND_DETECTOR", setting)
    with pytest.raises(ModelError, match=message):
        load_detector.__wrapped__()
