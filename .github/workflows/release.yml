# Builds the library for each system, and attaches one zip with all three to a draft release of the tag.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  windows:
    runs-on: windows-2022
    env:
      # Players then need no Visual C++ redistributable.
      RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --locked --release -p tickwire-godot
      - run: Copy-Item target/release/tickwire.dll tickwire.release.dll
      - uses: actions/upload-artifact@v4
        with:
          name: library-windows
          path: tickwire.release.dll

  macos:
    runs-on: macos-14
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add aarch64-apple-darwin x86_64-apple-darwin
      - run: cargo build --locked --release -p tickwire-godot --target aarch64-apple-darwin --target x86_64-apple-darwin
      - run: |
          lipo -create target/*-apple-darwin/release/libtickwire.dylib -output libtickwire.release.dylib
          codesign --force --sign - libtickwire.release.dylib
      - uses: actions/upload-artifact@v4
        with:
          name: library-macos
          path: libtickwire.release.dylib

  package:
    needs: [windows, macos]
    # The oldest system that the docs promise. A library needs the glibc that it was built against.
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: library-*
          merge-multiple: true
          path: addons/tickwire/bin
      - name: Build for Linux, and pack
        shell: bash
        run: |
          cargo xtask package 2>&1 | tee package.log
          if grep -q "xtask: warning" package.log; then exit 1; fi
      - uses: actions/upload-artifact@v4
        with:
          name: tickwire
          path: target/package/*.zip
      - if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes target/package/*.zip
        env:
          GH_TOKEN: ${{ github.token }}
