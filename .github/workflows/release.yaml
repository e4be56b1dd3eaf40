# A tag such as v0.1.0 gives a draft release with an archive for each platform.
#
# It also pushes a multi-platform image, if the repository has the variable IMAGE (REGISTRY/OWNER/NAME) and the
# secrets REGISTRY_USER and REGISTRY_TOKEN.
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
        # The older Ubuntu, so that the binaries run on an older glibc.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-14]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo xtask dist
      - name: Check that the tag is the version
        run: test "$(target/release/jobwright --version)" = "jobwright ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*.tar.gz*

  release:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*.tar.gz*
        env:
          GH_TOKEN: ${{ github.token }}

  image:
    if: vars.IMAGE != ''
    needs: archive
    runs-on: ${{ matrix.runner }}
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, arch: amd64}
          - {runner: ubuntu-24.04-arm, arch: arm64}
    env: &registry
      IMAGE: ${{ vars.IMAGE }}
      REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
      REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
    steps:
      - uses: actions/checkout@v4
      - &login
        run: docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin <<< "$REGISTRY_TOKEN"
      - run: docker build --push --tag "$IMAGE:${GITHUB_REF_NAME#v}-${{ matrix.arch }}" .

  image-index:
    needs: image
    runs-on: ubuntu-24.04
    env: *registry
    steps:
      - *login
      - run: docker buildx imagetools create --tag "$IMAGE:${GITHUB_REF_NAME#v}" "$IMAGE:${GITHUB_REF_NAME#v}"-{amd64,arm64}
