# The images of docker-compose.yml: `site` for every service, and `gpu` for the workers with Detectron2.
FROM python:3.11-slim-bookworm AS site
# docs/running.md tells how this leaves CUDA out.
ARG PIP_EXTRA_INDEX_URL
COPY requirements.txt /source/
RUN pip install --no-cache-dir --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source \
 && useradd --uid 10001 --create-home deskround \
 && install -d -o deskround -g deskround -m 700 /data /home/deskround/.cache
USER 10001:10001
WORKDIR /home/deskround
ENV DESKROUND_DATA=/data PYTHONUNBUFFERED=1
CMD ["deskround", "serve", "--host", "0.0.0.0"]

FROM mambaorg/micromamba:2 AS gpu
USER root
COPY detectron2-environment.yml requirements.txt /source/
# No GPU is visible while an image is built, so the solver is told which driver to expect.
RUN sed -i 's/=cpu\*/=cuda*/' /source/detectron2-environment.yml \
 && CONDA_OVERRIDE_CUDA=12.9 micromamba create --yes --prefix /opt/deskround --file /source/detectron2-environment.yml \
 && micromamba clean --all --yes
ENV PATH=/opt/deskround/bin:$PATH
# Detectron2 is compiled against the environment's PyTorch, so pip is held to that one.
RUN pip list --format freeze | grep -E '^(torch|torchvision)==' > /source/held.txt \
 && grep -vE '^(torch|torchvision)\b' /source/requirements.txt >> /source/held.txt \
 && pip install --no-cache-dir --requirement /source/held.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source \
 && useradd --uid 10001 --create-home deskround \
 && install -d -o deskround -g deskround -m 700 /data /home/deskround/.cache
USER 10001:10001
WORKDIR /home/deskround
ENV DESKROUND_DATA=/data PYTHONUNBUFFERED=1
ENTRYPOINT []
CMD ["deskround", "worker", "video"]
