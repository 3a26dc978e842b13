"""The files in a model's folder, and the pixels that a model expects unless its card says otherwise."""

WEIGHTS, CARD, ONNX = "model.safetensors", "model.json", "model.onnx"
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
