"""Shows the progress and the outcome of `tune`."""

from pathlib import Path

from tqdm import tqdm

from analytics.api.inputs import Inputs
from analytics.api.tuning import Tuner, save_report
from analytics.tuning.report import NAMES
from deskround.cli.positions_run import introduce, say


def run_tuning(tuner: Tuner, inputs: Inputs, out: Path) -> None:
    introduce(inputs)
    with tqdm(desc="Scoring lessons", total=len(inputs.observed), disable=None, leave=False) as progress:
        report = tuner.run(inputs, progress.update)
    files = save_report(report, out)
    say(*report.notes[len(inputs.notes) :])
    for choice, trial in report.choices.items():
        if trial:
            setting, score = trial.parameters, trial.score
            say(
                f"{choice.capitalize()} choice: --duration {setting.duration} --radius {setting.radius} "
                f"--range {setting.range} (precision {score.precision:.2f}, recall {score.recall:.2f})."
            )
        elif choice == "conditional":
            say(f"No setting reaches a precision above {tuner.cut_off:g}.")
    if best := report.result.recommended:
        say(
            f"Recommended: {NAMES[best.name].lower()} (held-out F1 {best.held_out.f1:.2f}). "
            f"Use it with visits --detector {out / 'detector.json'}."
        )
    say(f"Wrote {', '.join(files)} in {out}.")
