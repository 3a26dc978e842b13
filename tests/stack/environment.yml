# The servers of `make test-stack`.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - docker-compose
  - minio-server
  - postgresql=18
  - redis-server
