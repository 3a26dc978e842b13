"""The experiments of He et al. (2024) on labelled video: training, retrieval and their scores."""
