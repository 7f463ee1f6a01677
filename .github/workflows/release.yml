name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Zig links against the glibc that ends the target's name. The GCC of --use-napi-cross is too old for aws-lc.
          - { platform: linux-x64-gnu, os: ubuntu-latest, target: x86_64-unknown-linux-gnu.2.28, flags: --cross-compile }
          - { platform: linux-arm64-gnu, os: ubuntu-latest, target: aarch64-unknown-linux-gnu.2.28, flags: --cross-compile }
          - { platform: linux-x64-musl, os: ubuntu-latest, target: x86_64-unknown-linux-musl, flags: --cross-compile }
          - { platform: linux-arm64-musl, os: ubuntu-latest, target: aarch64-unknown-linux-musl, flags: --cross-compile }
          - { platform: darwin-x64, os: macos-latest, target: x86_64-apple-darwin, flags: '' }
          - { platform: darwin-arm64, os: macos-latest, target: aarch64-apple-darwin, flags: '' }
          - { platform: win32-x64-msvc, os: windows-latest, target: x86_64-pc-windows-msvc, flags: '' }
          - { platform: win32-arm64-msvc, os: windows-latest, target: aarch64-pc-windows-msvc, flags: '' }
    runs-on: ${{ matrix.os }}
    env:
      TARGET_NAME: ${{ matrix.target }}
      # Neither Windows nor Node brings the Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      CARGO_TARGET_AARCH64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup target add "${TARGET_NAME%%.*}"
      - if: runner.os == 'Linux'
        run: pip install cargo-zigbuild ziglang
      - run: |
          npx --yes --package @napi-rs/cli@3.12.0 napi build --release --target "$TARGET_NAME" ${{ matrix.flags }} --no-js --output-dir target/addon -- --locked
          mv target/addon/*.node npm/${{ matrix.platform }}/bidi-browser-mcp.${{ matrix.platform }}.node
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: npm/${{ matrix.platform }}/*.node
          if-no-files-found: error

  suite:
    runs-on: ubuntu-latest
    container:
      image: rust:bookworm
      # Browsers need more shared memory than Docker's 64 MB, and an init to reap those that the tests kill.
      options: --init --shm-size=2g
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup component add clippy rustfmt && .ci/run

  # The addons that will be published, on each system. The tests of discovery and of processes need Linux.
  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/download-artifact@v5
        with:
          path: npm
      - name: Let Chromium's sandbox start
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci --ignore-scripts
      - run: node --test --test-concurrency=1 __test__/{navigation,tabs,api}.test.mjs

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [suite, test]
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          path: npm
      - name: Stage
        run: |
          test "v$(node -p 'require("./package.json").version')" = "$GITHUB_REF_NAME"
          node npm/scripts/stage.mjs target/stage "$GITHUB_REPOSITORY" --complete
          npx --yes @anthropic-ai/mcpb@2 pack target/stage/bundle target/stage/bidi-browser-mcp.mcpb
      - name: Publish to npm, the platforms first
        working-directory: target/stage
        # npm refuses a version twice, so a second run passes over those that the first published.
        run: |
          for package in linux-* darwin-* win32-* root; do
            name=$(node -p "require('./$package/package.json').name")
            test -n "$(npm view "$name@${GITHUB_REF_NAME#v}" version 2>/dev/null)" || npm publish "./$package" --provenance --access public
          done
      - name: Publish to the MCP registry
        working-directory: target/stage
        run: |
          gh release download --repo modelcontextprotocol/registry --pattern 'mcp-publisher_linux_amd64.tar.gz' --output - | tar xz mcp-publisher
          ./mcp-publisher login github-oidc
          ./mcp-publisher publish
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md target/stage/bidi-browser-mcp.mcpb target/stage/server.json
