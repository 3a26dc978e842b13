"""What `deskround posture train` and `deskround posture compare` do."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import click
import numpy as np
import pandas as pd
from tqdm import tqdm

from analytics.errors import InputError
from deskround.cli.posture_report import report_files
from reid.posture import comparison
from reid.posture.baselines import load_baselines
from reid.posture.dataset import Example, crops_of, read_examples
from reid.posture.methods import other_methods, our_method
from reid.posture.paper import training
from reid.posture.paper.files import to_bytes
from reid.posture.paper.preprocessing import preprocess


def run_train(folder: Path, out: Path, subspaces: int) -> None:
    if out.suffix.lower() != ".safetensors":
        raise InputError(f"{out}: the model's file name must end in .safetensors.")
    examples = read_examples(folder)
    poses = np.array([example.pose for example in examples])
    if len(set(poses)) < 2:
        raise InputError(f"{folder} holds only the pose {examples[0].pose.name.lower()}. Two are needed.")
    _write(out.parent, {})
    click.echo(_counts(examples).to_string(), err=True)
    pictures = np.concatenate([preprocess([crop]) for crop in _crops(examples)])
    with tqdm(desc="Training", total=training.EPOCHS, unit="epoch", mininterval=1) as progress:
        model = training.train(pictures, poses, subspaces, lambda model: progress.update())
    _write(out.parent, {out.name: to_bytes(model)})
    click.echo(f"Wrote {out}. To use it, set DESKROUND_POSTURE_MODEL to {out.resolve()}.", err=True)


def run_compare(folder: Path, out: Path) -> None:
    examples = comparison.sampled(read_examples(folder))
    poses, rooms = np.array([each.pose for each in examples]), np.array([each.room for each in examples])
    comparison.check_rooms(poses, rooms)
    _write(out, {})
    counts = _counts(examples)
    click.echo(f"{counts.to_string()}\nLoading the models. The first run downloads them.", err=True)
    others = other_methods(load_baselines(), _crops(examples), poses)
    click.echo("Describing the crops for Deskround's model.", err=True)
    methods = {"Deskround": our_method(examples), **others}
    with tqdm(desc="Leaving out each room", total=len(methods) * len(counts), unit="trial") as progress:
        result = comparison.compare(methods, poses, rooms, progress.update)
    files = report_files(result, counts)
    _write(out, {name: text.encode(errors="replace") for name, text in files.items()})
    means = result.methods.groupby("method", sort=False)[comparison.MEASURES].mean().rename_axis(None)
    click.echo(f"{means.round(3).to_string()}\nWrote {', '.join(files)} in {out}.", err=True)


def _counts(examples: Sequence[Example]) -> pd.DataFrame:
    counts = pd.crosstab(
        pd.Series(each.room for each in examples), pd.Series(each.pose.name for each in examples)
    )
    return counts.rename(columns=str.lower).rename_axis(index=None, columns=None)


def _crops(examples: Sequence[Example]) -> Iterator[np.ndarray]:
    return iter(tqdm(crops_of(examples), "Reading crops", len(examples), unit="crop", mininterval=1))


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Earlier files are replaced only once all are complete. With none, this tests the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for name, content in files.items():
                Path(scratch, name).write_bytes(content)
            for name in files:
                Path(scratch, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from error
