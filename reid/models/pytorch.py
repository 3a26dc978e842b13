"""The models in PyTorch: what runs on a GPU, and what the CPU's models are converted from."""

from typing import Any

import numpy as np
import torch
import transformers

from reid.geometry.boxes import from_corners
from reid.models.interfaces import LAYERS
from reid.models.store import Source


def load(kind: Any, source: Source, **config: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = kind.from_pretrained(
            source.folder, local_files_only=True, use_safetensors=True, output_loading_info=True, **config
        )
    except Exception as error:  # transformers, safetensors and timm share no error type.
        raise source.unusable(str(error).strip().partition("\n")[0].rstrip(".")) from error
    if report["missing_keys"]:
        raise source.unusable("its weights do not fit its config.json")
    return model.float().eval().requires_grad_(False)


def person_class(model: Any, source: Source) -> int:
    for index, label in model.config.id2label.items():
        if label.lower() == "person":
            return int(index)
    raise source.unusable("it has no class called person")


class DetrPeople(torch.nn.Module):
    """DETR from RGB bytes (1, height, width, 3) to each query's score and relative box.

    The box comes before its sigmoid, which in 16 bits would round a place to 1 part in 256.
    """

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.model = load(transformers.AutoModelForObjectDetection, source)
        self.person = person_class(self.model, source)
        self.normalise = Normalise(source)

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        queries = self.model.model(pixel_values=self.normalise(image)).last_hidden_state[0]
        scores = self.model.class_labels_classifier(queries).softmax(-1)[:, self.person]
        return scores, self.model.bbox_predictor(queries)


class PatchTokens(torch.nn.Module):
    """Some of DINOv2's layers, from RGB bytes (n, height, width, 3) to (n, layer, patch, channel)."""

    def __init__(self, source: Source, layers: tuple[int, ...]) -> None:
        super().__init__()
        if source.config.get("model_type") != "dinov2":
            raise source.unusable("it is not a DINOv2 model")
        self.layers = layers
        self.model = load(transformers.AutoModel, source, num_hidden_layers=max(layers))
        self.normalise = Normalise(source)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        states = self.model(pixel_values=self.normalise(crops), output_hidden_states=True).hidden_states
        return torch.stack([states[layer][:, 1:] for layer in self.layers], dim=1)


class Normalise(torch.nn.Module):
    def __init__(self, source: Source) -> None:
        super().__init__()
        processor = _processor(source)
        self.register_buffer("mean", 255 * torch.tensor(processor.image_mean).view(1, 3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor(processor.image_std).view(1, 3, 1, 1))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return (images.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.spread


def _processor(source: Source) -> Any:
    return transformers.AutoImageProcessor.from_pretrained(source.folder, local_files_only=True)


def _place(model: Any, device: str) -> Any:
    return model.to(device, torch.float16 if device == "cuda" else torch.float32)


class TorchDetector:
    """Any transformers detector, at the size that its own processor chooses, in one batch."""

    is_cheaper_on_windows = False

    def __init__(self, source: Source, device: str) -> None:
        self.model = _place(load(transformers.AutoModelForObjectDetection, source), device)
        self.person = person_class(self.model, source)
        self.processor = _processor(source)
        self.runtime = f"PyTorch {device}"

    @torch.inference_mode()
    def __call__(self, images: list[np.ndarray], scale: float) -> list[tuple[np.ndarray, np.ndarray]]:
        inputs = self.processor(
            images=[np.ascontiguousarray(image) for image in images],
            return_tensors="pt",
            input_data_format="channels_last",
        )
        inputs = inputs.to(device=self.model.device, dtype=self.model.dtype)
        output = self.model(**inputs)
        # Half precision cannot hold a pixel's position in a large image.
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        sizes = [image.shape[:2] for image in images]
        answers = []
        for found in self.processor.post_process_object_detection(output, 0.0, sizes):
            people = found["labels"] == self.person
            edges, scores = (found[key][people].cpu().numpy() for key in ("boxes", "scores"))
            answers.append((from_corners(edges), scores))
        return answers


class TorchEmbedder:
    def __init__(self, source: Source, device: str, layers: tuple[int, ...] = LAYERS) -> None:
        self.device = device
        self.model = _place(PatchTokens(source, layers), device)

    @torch.inference_mode()
    def __call__(self, crops: np.ndarray) -> np.ndarray:
        return self.model(torch.from_numpy(crops).to(self.device)).float().cpu().numpy()
