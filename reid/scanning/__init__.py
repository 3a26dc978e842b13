"""Person detection and appearance embedding: the one stage that runs models on a video."""
