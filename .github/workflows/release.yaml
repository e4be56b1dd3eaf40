# A tag such as v0.2.0 gives a draft release with an archive for each platform, and an image archive for each Linux one.
#
# It also pushes those images as one multi-platform image, if the repository has the variable IMAGE
# (REGISTRY/OWNER/NAME) and the secrets REGISTRY_USER and REGISTRY_TOKEN.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  archive:
    needs: check
    strategy:
      matrix:
        # Linux binaries are built in an older Ubuntu than the runner's, so that they run on glibc 2.35.
        include:
          - {name: linux-amd64, runner: ubuntu-24.04, container: "ubuntu:22.04"}
          - {name: linux-arm64, runner: ubuntu-24.04-arm, container: "ubuntu:22.04"}
          - {name: macos-arm64, runner: macos-26, container: ""}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - name: Install what a runner has and the container lacks
        if: matrix.container != ''
        shell: bash
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends build-essential ca-certificates curl git
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - &rust
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo xtask dist
      - name: Check that the tag is the version
        run: test "$(target/shipped/jobwright --version)" = "jobwright ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v7
        with:
          name: archive-${{ matrix.name }}
          path: target/dist/*.tar.gz*

  # Packs the released binary, and runs the chart from that very archive on a real node.
  image:
    needs: archive
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - *rust
      - uses: actions/download-artifact@v8
        with:
          name: archive-linux-${{ matrix.arch }}
          path: target/released
      - run: tar --extract --strip-components=1 --directory target/released --file target/released/*.tar.gz
      - name: Build the image
        run: |
          image=$(cargo xtask image --binary target/released/bin/jobwright)
          echo "JOBWRIGHT_IMAGE=$image" >> "$GITHUB_ENV"
      - run: "cargo xtask test --kubernetes 1.37 --sudo --test node chart::"
      - uses: actions/upload-artifact@v7
        with:
          name: image-${{ matrix.arch }}
          path: target/dist/*.oci.tar

  release:
    needs: image
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*.tar*
        env:
          GH_TOKEN: ${{ github.token }}

  push:
    if: vars.IMAGE != ''
    needs: image
    runs-on: ubuntu-24.04
    env:
      IMAGE: ${{ vars.IMAGE }}
      REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
      REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: image-*
          merge-multiple: true
      # skopeo reads Docker's credentials too.
      - run: docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin <<< "$REGISTRY_TOKEN"
      - name: Push each image unchanged, and an index of both
        run: |
          version=${GITHUB_REF_NAME#v}
          for arch in amd64 arm64; do
            skopeo copy --preserve-digests "oci-archive:jobwright-$version-$arch.oci.tar" "docker://$IMAGE:$version-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$version" "$IMAGE:$version"-{amd64,arm64}
