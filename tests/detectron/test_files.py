"""Weights and configs, good and bad. A server on loopback stands in for the zoo."""

import functools
import http.server
import io
import os
import pickle
import threading
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import torch
from detectron2 import model_zoo
from detectron2.modeling import build_model
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from reid.errors import ModelError
from reid.models.array_pickles import read_arrays
from reid.models.detectron_settings import ZOO_CONFIGS


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.fixture
def zoo(tmp_path, monkeypatch):
    folder, asked = tmp_path / "zoo", []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setattr(
        model_zoo.model_zoo._ModelZooUrls, "S3_PREFIX", f"http://127.0.0.1:{server.server_port}/"
    )
    monkeypatch.setenv("DESKROUND_MODEL_CACHE", str(tmp_path / "cache"))
    yield folder, asked
    server.shutdown()
    server.server_close()


@given(
    arrays(st.sampled_from(["<f4", ">f4", "f2", "f8", "i8", "?"]), array_shapes(min_dims=0, max_dims=4)),
    st.sampled_from("CF"),
    st.integers(2, 5),
)
def test_arrays_come_out_of_a_pickle_as_they_went_in(array, order, protocol):
    content = pickle.dumps({"model": OrderedDict(a=array.copy(order)), "__author__": "A test"}, protocol)
    np.testing.assert_array_equal(read_arrays(io.BytesIO(content), "model")["a"], array)


@pytest.mark.parametrize("mode", ZOO_CONFIGS)
def test_the_zoos_networks_are_downloaded_once_and_a_bad_answer_is_not_kept(load, zoo, mode):
    """At their full size, with untrained weights."""
    (folder, asked), name = zoo, ZOO_CONFIGS[mode]
    defaults = {f"{mode}_config": "", f"{mode}_weights": ""}
    path = folder / model_zoo.get_checkpoint_url(name).split("/", 3)[3]
    path.parent.mkdir(parents=True)
    with pytest.raises(ModelError, match="could not be downloaded"):
        load(mode, **defaults)
    path.write_text("<p>This site is blocked.</p>")
    with pytest.raises(ModelError, match="could not be downloaded"):
        load(mode, **defaults)
    config = model_zoo.get_config(name)
    config.MODEL.DEVICE = "cpu"
    weights = {key: value.numpy() for key, value in build_model(config).state_dict().items()}
    path.write_bytes(pickle.dumps({"model": weights, "__author__": "A test"}, protocol=3))
    assert load(mode, **defaults).name == load(mode, **defaults).name
    assert len(asked) == 3


@pytest.mark.parametrize("name", ["weights.pkl", "weights.pth"])
def test_weights_that_would_run_code_are_refused(load, tmp_path, name):
    save = torch.save if name.endswith("pth") else pickle.dump
    for value in [MakesAFolder(tmp_path / "made"), np.array([{}, []], object)]:
        with (tmp_path / name).open("wb") as file:
            save({"model": {"a": value}}, file)
        with pytest.raises(ModelError, match="could run code"):
            load("mask", mask_weights=tmp_path / name)
    assert not (tmp_path / "made").exists()


def test_weights_that_are_absent_cut_off_or_of_another_network_are_refused(load, trained, tmp_path):
    with pytest.raises(ModelError, match="cannot be read"):
        load("mask", mask_weights=tmp_path / "cut.pkl")
    (tmp_path / "cut.pkl").write_bytes(Path(trained["DESKROUND_DETECTRON2_MASK_WEIGHTS"]).read_bytes()[:9000])
    with pytest.raises(ModelError, match="damaged"):
        load("mask", mask_weights=tmp_path / "cut.pkl")
    with pytest.raises(ModelError, match=r"missing, such as roi_heads.mask_head.*unknown, such as"):
        load("mask", mask_weights=trained["DESKROUND_DETECTRON2_KEYPOINTS_WEIGHTS"])
    with pytest.raises(ModelError, match="of another shape"):
        load("mask", mask_config="")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MODEL: !!python/object/apply:os.mkdir [{folder}/made]", "not plain YAML"),
        ("_BASE_: config.yaml", "circle"),
        ("_BASE_: absent.yaml", "absent.yaml cannot be read"),
        ("", "does not fit"),
        ("MODEL:\n  MASKS: true", "MODEL.MASKS"),
        ("MODEL:\n  KEYPOINT_ON: true", "no masks"),
        ("MODEL:\n  MASK_ON: true\n  BACKBONE:\n    NAME: other", "describes no network"),
    ],
)
def test_a_bad_config_is_refused_with_the_cause(load, tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text.format(folder=tmp_path))
    with pytest.raises(ModelError, match=message):
        load("mask", mask_config=tmp_path / "config.yaml")
    assert not (tmp_path / "made").exists()
