# The workers' environment with Detectron2, which brings its own Python and PyTorch.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - detectron2=0.6=cpu*
  - pytorch=2.10
  - pip
