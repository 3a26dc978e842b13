"""The folder of a run: what is kept while it is unfinished, and the model that it ends as."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from reid.models.conventions import CARD, ONNX, WEIGHTS
from reid.research.agw.files import model_name, write_onnx, write_weights
from reid.research.agw.learner import Learner
from reid.research.agw.model import AgwModel
from reid.research.agw.settings import TrainingError
from reid.research.samples import Form

# A job that was replaced notices at its next batch, and lets go.
LOCK_SECONDS = 20


class RunFolder:
    def __init__(self, out: Path, fingerprint: str) -> None:
        self.out, self.fingerprint = out, fingerprint
        self.unfinished = out / "unfinished"
        self.state = self.unfinished / f"{fingerprint}.state"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        lock = FileLock(self.unfinished / "lock")
        with self._writing():
            self._refuse_others()
            self.out.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.unfinished.mkdir(exist_ok=True)
            lock.acquire(timeout=LOCK_SECONDS)
        try:
            self._refuse_others()
            yield
            shutil.rmtree(self.unfinished)
        finally:
            lock.release()

    def summary(self) -> dict[str, Any] | None:
        """Of this very run, if it has finished."""
        try:
            card = json.loads((self.out / CARD).read_bytes())
            return card if card["fingerprint"] == self.fingerprint else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def restore(self, learner: Learner) -> None:
        try:
            if self.state.exists():
                learner.restore(self.state)
        except (SafetensorError, KeyError) as error:
            raise TrainingError(f"{self.state} is damaged. Delete it to start the run again.") from error

    def save(self, learner: Learner) -> None:
        with self._replacing(self.state) as draft:
            learner.save(draft)

    def finish(self, model: AgwModel, card: dict[str, Any]) -> dict[str, Any]:
        with self._replacing(self.out / WEIGHTS) as draft:
            write_weights(model, draft)
        if model.form == Form.PLAIN:
            with self._replacing(self.out / ONNX) as draft:
                write_onnx(model, draft)
        # The card comes last, so a folder that has one is whole.
        named = {"name": model_name(self.out / WEIGHTS), **card, "fingerprint": self.fingerprint}
        text = json.dumps(named, indent=2)
        with self._replacing(self.out / CARD) as draft:
            draft.write_text(text + "\n")
        return json.loads(text)

    def _refuse_others(self) -> None:
        if self.summary() or self.state.exists():
            return
        if any(self.unfinished.glob("*.state")):
            raise TrainingError(
                f"{self.out} holds an unfinished run with other pictures, settings or starting weights. "
                "Repeat it as it was to resume it, or choose another folder."
            )
        if any(path != self.unfinished for path in self.out.glob("[!.]*")):
            raise TrainingError(
                f"{self.out} already holds another model or other files. Choose a new folder."
            )

    @contextmanager
    def _replacing(self, path: Path) -> Iterator[Path]:
        draft = self.unfinished / "draft"
        with self._writing():
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file)
            draft.replace(path)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Timeout as error:
            raise TrainingError(f"Another run is training in {self.out}.") from error
        except (OSError, SafetensorError) as error:
            cause = getattr(error, "strerror", None) or error
            raise TrainingError(f"{self.out}: the model cannot be written there ({cause}).") from error
