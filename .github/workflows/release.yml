# Builds the wheel and the archive, and tries them on glibc 2.28 with no Rust and no Vulkan. A tag such as v0.1.0 also
# puts them in a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/package dist
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test -f "dist/cugraft-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  check:
    needs: package
    runs-on: ubuntu-24.04
    container: almalinux:8
    steps:
      - run: dnf install -y diffutils gcc-toolset-13-gcc-c++ gzip pkgconf-pkg-config python3.12 tar
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: PATH=/opt/rh/gcc-toolset-13/root/usr/bin:$PATH PYTHON=python3.12 scripts/check-package dist

  publish:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
