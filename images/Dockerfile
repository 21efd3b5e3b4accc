# The Docker room's base, where an image registry answers. PACKAGES is packages.txt.
ARG BASE
FROM ${BASE}
ARG PACKAGES
RUN apt-get update --error-on=any \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        --option APT::Cmd::Pattern-Only=true ${PACKAGES} \
    && rm -rf /var/lib/apt/lists/*
