# depgap itself, for a machine that has only Docker. From the root of a clone:
#
#   docker build --file images/depgap.Dockerfile --tag depgap .
#   docker run --rm --volume "$PWD:/project:ro" --volume depgap-cache:/cache --device /dev/net/tun \
#       --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined \
#       --pids-limit 4096 depgap run
#
# The options let bubblewrap make its rooms inside the container. docs/hosts.md says what each is for.
ARG BASE=debian:trixie-slim
FROM ${BASE}
RUN apt-get update --error-on=any \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        bubblewrap ca-certificates debian-archive-keyring git iproute2 mmdebstrap mount python3-venv slirp4netns \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE /src/
COPY api /src/api
COPY images /src/images
COPY static /src/static
COPY tracer /src/tracer
RUN python3 -m venv /opt/depgap \
    && /opt/depgap/bin/pip install --no-cache-dir '/src[mcp]' \
    && ln -s /opt/depgap/bin/depgap /usr/local/bin/depgap \
    && git config --system safe.directory '*'
ENV DEPGAP_CACHE_DIR=/cache
WORKDIR /project
ENTRYPOINT ["depgap"]
CMD ["--help"]
