"""`deskround reid train`. PyTorch is loaded only once the set has been read."""

from pathlib import Path
from typing import Any

import click

from deskround.cli.options import EXISTING_FOLDER, FOLDER
from reid.research.agw.settings import Settings
from reid.research.samples import Form


@click.command(context_settings={"show_default": True})
@click.argument("folder", metavar="SET", type=EXISTING_FOLDER)
@click.option(
    "--out",
    type=FOLDER,
    required=True,
    help="A new folder for the model. Repeat the command to resume a run that was cut short.",
)
@click.option(
    "--form",
    type=click.Choice([form.value for form in Form], case_sensitive=False),
    default=Settings.form.value,
    help="How a box is given to the model.",
)
@click.option(
    "--start",
    type=click.Path(path_type=Path, exists=True),
    show_default="ImageNet weights",
    help="An AGW checkpoint (.safetensors or .pth), or a model's folder.",
)
@click.option("--epochs", default=Settings.epochs, help="The most epochs.")
@click.option("--patience", default=Settings.patience, help="Stop after this many epochs with no gain.")
@click.option("--seed", default=Settings.seed, help="Decides the split and every random draw.")
@click.option("--height", type=int, help="Of the input in pixels. It is half as wide.")
@click.option("--frozen-stages", type=int, help="How many of ResNet's first stages are not trained.")
@click.option("--epoch-batches", default=Settings.epoch_batches, help="The most batches in an epoch.")
@click.option("--batch-people", default=Settings.batch_people, help="People in a batch.")
@click.option("--batch-pictures", default=Settings.batch_pictures, help="Pictures of each of them.")
@click.option("--learning-rate", default=Settings.learning_rate, help="At its peak.")
def train(folder: Path, out: Path, start: Path | None, **options: Any) -> None:
    """Fine-tune AGW on a set of labelled people."""
    from tqdm import tqdm

    from reid.research.sets import read_set
    from reid.research.splitting import split_samples

    settings = Settings(**options)
    split = split_samples(read_set(folder), settings.seed)

    from reid.research.agw import training

    layout = "Training: {percentage:3.0f}%|{bar}| at most {remaining} left"
    with tqdm(total=1, bar_format=layout, mininterval=1, miniters=0, delay=0.1) as bar:

        def advance(share: float) -> None:
            if not bar.n:
                # What an earlier run did must not count towards the speed.
                bar.n = bar.last_print_n = share
            bar.update(share - bar.n)

        # Nothing is drawn while the inputs are checked, so that an error stands alone.
        summary = training.train(
            split, out, settings, start=start, on_progress=lambda share: advance(share) if share else None
        )
    click.echo(_outcome(summary, out), err=True)


def _outcome(summary: dict[str, Any], out: Path) -> str:
    history, split = summary["history"], summary["split"]
    first, best = history[0], history[summary["best_epoch"]]
    kept = (
        f"Kept epoch {best['epoch']}"
        if best["epoch"]
        else "Kept the starting weights, which beat every epoch"
    )
    return (
        f"Split by {split['by']}: trained on {split['training']['people']} people for {len(history) - 1} of "
        f"{summary['settings']['epochs']} epochs, and validated on {split['validation']['people']}.\n"
        f"{kept}: validation rank-1 {best['rank1']:.3f} and mAP {best['mean_ap']:.3f}, from "
        f"{first['rank1']:.3f} and {first['mean_ap']:.3f} at the start. See {out}."
    )
