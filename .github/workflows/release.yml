# Push a tag only for a commit on which .ci/run has passed.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: macos-15, target: x86_64-apple-darwin}
          - {runner: windows-2022, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      # Line ends are part of the sample bundle's digest.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET"
      - run: cargo +1.95 install --locked --path . --target "$TARGET" --root installed
      - name: Run it, and check that a bundle has the same digest on every platform
        run: |
          digest=$(installed/bin/bundle build fixtures/widget --to oci:sample)
          installed/bin/bundle validate oci:sample
          grep -qF "$digest" tests/released/0.1.0/store/index.json
      - run: |
          cp LICENSE README.md installed/bin
          tar -C installed/bin -czf "olm-bundle-$GITHUB_REF_NAME-$TARGET.tar.gz" .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: olm-bundle-*.tar.gz

  action:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          targets: fixtures/widget
          flags: --strict

  publish:
    needs: [build, action]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum olm-bundle-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes olm-bundle-*.tar.gz SHA256SUMS
