# For systems on which `cargo xtask image` cannot build a Linux binary.
# The core is embedded in the source tree, so a plain Rust toolchain builds everything.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --profile shipped --locked --package jobwright

FROM debian:bookworm-slim
# For fetching cores and plugins from registries.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/shipped/jobwright /usr/local/bin/
COPY LICENSE /usr/share/doc/jobwright/
# With one heap for all threads, the cache reuses the memory that compiling the core has freed.
ENV MALLOC_ARENA_MAX=1
USER 65532:65532
ENTRYPOINT ["jobwright"]
CMD ["--help"]
