"""AGW (Ye et al., TPAMI 2022) and its training. Only `settings`, `forms` and `batches` load no PyTorch."""
