"""Copies a model from elsewhere into the site, once it has proved to load."""

import json
import shutil
from pathlib import Path

from classroom.core.writes import save_row
from classroom.jobs.model_folders import publish, working_folder
from classroom.models.research import Embedder
from reid.models import onnx_folder
from reid.models.conventions import CARD, ONNX, WEIGHTS
from reid.models.onnx_embedder import OnnxEmbedder


def bring_model(path: Path, name: str) -> Embedder:
    """From a folder with an ONNX model, an AGW checkpoint, or a folder that `deskround reid train` made."""
    can_train = path.is_file() or (path / WEIGHTS).exists()
    can_scan = path.is_dir() and (bool(onnx_folder.model_files(path)) or not can_train)
    embedder, agw = Embedder(name=name, can_scan=can_scan, can_train=can_train), None
    if can_scan:
        OnnxEmbedder(path)
    if can_train:
        from reid.research.agw import files

        agw = files.read_model(path)
        embedder.form = agw.form
    # The row comes first, or the housekeeping would take the folder for a stray.
    folder = working_folder(save_row(embedder).key)
    try:
        folder.mkdir(mode=0o700)
        if agw:
            files.write_weights(agw, folder / WEIGHTS)
        if can_scan:
            (folder / ONNX).write_bytes(onnx_folder.read_content(path))
            (folder / CARD).write_text(json.dumps(onnx_folder.read_settings(path / CARD)))
        publish(embedder.key)
    except BaseException:
        embedder.delete()
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return embedder
