"""Tone mapping from HDR video (BT.2100's HLG and PQ) to the SDR frames that models and pages take."""

from functools import cache

import cv2
import numpy as np

# FFmpeg's numbers for the two transfer functions, and for BT.709's primaries.
PQ, HLG, BT709 = 16, 18, 1
# Light is counted in diffuse whites, which BT.2408 puts at 203 cd/m².
WHITE_NITS, HLG_PEAK_NITS, HLG_SYSTEM_GAMMA = 203, 1000, 1.2
# Light above the knee is compressed, so that windows and screens keep some detail.
KNEE, BRIGHTEST, DISPLAY_GAMMA = 0.5, 5, 2.4
LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
TOP = 2**16 - 1


def tone_mapped(signal: np.ndarray, transfer: int, primaries: int) -> np.ndarray:
    """From 16-bit RGB as it was recorded, to bytes."""
    light = cv2.LUT(signal, _linear(transfer))
    if transfer == HLG:
        # HLG records the scene's light, and leaves this step to the display.
        gain = cv2.pow(cv2.transform(light, LUMINANCE), HLG_SYSTEM_GAMMA - 1)
        light = cv2.multiply(light, cv2.merge([gain] * 3))
    whites = (HLG_PEAK_NITS if transfer == HLG else 10_000) / WHITE_NITS
    light = cv2.transform(light, (np.eye(3) if primaries == BT709 else TO_BT709) * whites * TOP / BRIGHTEST)
    return cv2.LUT(light.clip(0, TOP, out=light).astype(np.uint16), _display())


@cache
def _linear(transfer: int) -> np.ndarray:
    """For each 16-bit signal, its light from 0 to 1."""
    signal = np.linspace(0, 1, TOP + 1)
    if transfer == HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper).astype(np.float32)
    power = signal ** (1 / 78.84375)
    ratio = (power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)
    return (ratio ** (1 / 0.1593017578125)).astype(np.float32)


@cache
def _display() -> np.ndarray:
    light = np.linspace(0, BRIGHTEST, TOP + 1)
    excess = (light - KNEE).clip(0) / (1 - KNEE)
    shoulder = KNEE + (1 - KNEE) * excess / (1 + excess)
    return np.rint(255 * np.where(light < KNEE, light, shoulder) ** (1 / DISPLAY_GAMMA)).astype(np.uint8)
