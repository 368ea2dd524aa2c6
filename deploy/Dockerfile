# Build from the project's root: docker build -f deploy/Dockerfile -t stream-fim .

FROM python:3.11-slim AS base

# Kernels are compiled for one CPU model. Name a baseline, so that any host can use the image's.
FROM base AS base-amd64
ENV NUMBA_CPU_NAME=x86-64-v2 NUMBA_CPU_FEATURES=""
FROM base AS base-arm64
ENV NUMBA_CPU_NAME=generic NUMBA_CPU_FEATURES=""

FROM base-${TARGETARCH}
COPY deploy/requirements/runtime.txt /tmp/
RUN pip install --no-cache-dir -r /tmp/runtime.txt
COPY . /tmp/source
# The build would compile the kernels with the newest Numba, and not with the pinned one.
RUN HATCH_BUILD_NO_HOOKS=1 pip install --no-cache-dir --no-deps /tmp/source \
    && python -m stream_fim.kafka.warmup \
    && rm -r /tmp/source \
    && useradd --uid 10001 --create-home miner \
    && install -d -o miner -g 0 -m 2770 /var/lib/stream-fim

USER 10001
WORKDIR /home/miner
ENV STREAM_FIM_STATE=/var/lib/stream-fim
ENTRYPOINT ["stream-fim"]
CMD ["worker"]
