"""The seat detector's head: a perceptron for each cell, trained by AdamW with hard negative mining.

It is in NumPy, since PyTorch would take longer to load than this takes to run, and 400 MB for good.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

HIDDEN = (128, 128)
STEPS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 600, 768, 8e-3, 0.05
# Columns. The outputs are logits and log distances. The targets also have each cell's share of its box.
HEAT, EDGES, SCORE, SHARE = 0, slice(1, 5), 5, 6


def activations(features: np.ndarray, layers: Sequence[np.ndarray]) -> list[np.ndarray]:
    """From the inputs to the outputs. Each layer has its bias as a last row."""
    found = [features.astype(np.float32, copy=False)]
    for layer in layers:
        summed = found[-1] @ layer[:-1] + layer[-1]
        found.append(summed if layer is layers[-1] else np.maximum(summed, 0, out=summed))
    return found


def train_head(features: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    layers = [
        (random.uniform(-1, 1, (ins + 1, outs)) / np.sqrt(ins)).astype(np.float32)
        for ins, outs in itertools.pairwise([features.shape[1], *HIDDEN, SHARE])
    ]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))

    def drawn(weights: np.ndarray, *shape: int) -> np.ndarray:
        return random.choice(len(weights), shape, p=weights.astype(float) / weights.sum(dtype=float))

    # Half of each batch is on people, each as often as any other.
    batches = drawn(targets[:, SHARE] / targets[:, SHARE].sum() + 1 / len(targets), STEPS, BATCH)
    for step, batch in enumerate(batches, 1):
        if step == STEPS // 2:
            # From here on, a quarter is on cells that it takes for people, and that are not.
            heat = np.concatenate(
                [activations(part, layers)[-1][:, HEAT] for part in np.array_split(features, 64)]
            )
            excess = (expit(heat) - targets[:, HEAT]).clip(1e-6)
            batches[step:, : BATCH // 4] = drawn(excess**2, STEPS - step, BATCH // 4)
        rate = LEARNING_RATE * min(10 * step / STEPS, 1 - step / STEPS)
        gradients = _gradients(features[batch], targets[batch], layers)
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            layer -= rate * (WEIGHT_DECAY * layer + mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8))
    return layers


def _gradients(features: np.ndarray, targets: np.ndarray, layers: list[np.ndarray]) -> list[np.ndarray]:
    """Of the cross-entropies of heat and score, and of the edges' errors as shares of the box."""
    *inputs, outputs = activations(features, layers)
    on_people = targets[:, HEAT] * (targets[:, SHARE] > 0)
    on_people /= on_people.sum()
    distances, wanted = np.exp(outputs[:, EDGES].clip(max=4)), targets[:, EDGES]
    sides = np.tile(wanted[:, :2] + wanted[:, 2:], 2)
    errors = np.column_stack(
        [
            2 * (expit(outputs[:, HEAT]) - targets[:, HEAT]) / len(targets),
            on_people[:, None] * np.sign(distances - wanted) * distances / sides,
            0.3 * on_people * (expit(outputs[:, SCORE]) - targets[:, SCORE]),
        ]
    )
    gradients = []
    for layer, own in zip(layers[::-1], inputs[::-1], strict=True):
        gradients.append(np.vstack([own.T @ errors, errors.sum(axis=0)]))
        if layer is not layers[0]:
            errors = (errors @ layer[:-1].T) * (own > 0)
    return gradients[::-1]
