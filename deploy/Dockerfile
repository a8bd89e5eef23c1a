# One image for both services and the command line. From the repository's root:
#   docker build --file deploy/Dockerfile --tag keepsake .

FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --workspace --exclude keepsake-tests
RUN install -s -D -t /image/usr/local/bin \
      target/release/chat-gateway target/release/memory-writer target/release/keepsake

# The local models to put in the image, named as in the settings. Pods cannot download others.
ARG KEEPSAKE_EMBEDDING_MODEL=local:default
ARG KEEPSAKE_RERANK_MODEL
RUN /image/usr/local/bin/keepsake fetch-models --model-dir /image/usr/share/keepsake/models

FROM debian:trixie-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image /
ENV KEEPSAKE_MODEL_DIR=/usr/share/keepsake/models
USER 65532:65532
EXPOSE 50051 8420 50052
CMD ["keepsake", "--help"]
