ARG BUILDER_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILDER_IMAGE} AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --package waypost && cp target/release/waypost /waypost

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="Waypost" \
      org.opencontainers.image.description="A stateless gRPC navigation service for game servers and bots" \
      org.opencontainers.image.licenses="MIT OR Apache-2.0"
COPY --from=build /waypost /usr/local/bin/waypost
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/waypost/
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# A published port cannot reach the container's loopback.
ENV WAYPOST_LISTEN=0.0.0.0:50051 \
    WAYPOST_ADMIN_LISTEN=0.0.0.0:9464
EXPOSE 50051 9464
# Bash opens the connection itself, which saves installing an HTTP client.
HEALTHCHECK --interval=10s --timeout=3s --start-period=5m \
    CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${WAYPOST_ADMIN_LISTEN##*:} && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [ \"$status\" = 200 ]"]
ENTRYPOINT ["waypost"]
