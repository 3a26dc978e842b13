"""From a colour crop to the small standardised grey picture that the network reads."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from reid.posture.crops import resized

SIDE = 64
NEIGHBOURHOOD_SIGMA = 4
# Added to the variance, so that noise on a blank wall is not blown up to full contrast.
VARIANCE_FLOOR = 0.01


def preprocess(crops: Sequence[np.ndarray]) -> np.ndarray:
    """Grey bytes (n, SIDE, SIDE): greyed, enhanced by adaptive equalisation, filtered and shrunk."""
    equaliser = cv2.createCLAHE(clipLimit=2, tileGridSize=(2, 2))
    pictures = np.empty((len(crops), SIDE, SIDE), np.uint8)
    for picture, crop in zip(pictures, crops, strict=True):
        grey = resized(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 2 * SIDE)
        picture[:] = resized(cv2.medianBlur(equaliser.apply(grey), 3), SIDE)
    return pictures


def standardise(pictures: torch.Tensor) -> torch.Tensor:
    """Equations 2 and 3: scale to 0..1, then z-score each pixel among its Gaussian-weighted neighbours."""
    low, high = pictures.amin((1, 2), keepdim=True), pictures.amax((1, 2), keepdim=True)
    scaled = (pictures - low) / (high - low).clamp(min=1)
    mean = _BLUR @ scaled @ _BLUR.T
    variance = _BLUR @ scaled.square() @ _BLUR.T - mean.square()
    return (scaled - mean) / (variance + VARIANCE_FLOOR).sqrt()


_places = torch.arange(SIDE)
_distances = (_places[:, None] - _places).abs() / NEIGHBOURHOOD_SIGMA
_BLUR = (-_distances.square() / 2).masked_fill(_distances > 3, -torch.inf).softmax(1)
