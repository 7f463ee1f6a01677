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
          # --use-napi-cross links against glibc 2.17.
          - { platform: linux-x64-gnu, os: ubuntu-latest, target: x86_64-unknown-linux-gnu, flags: --use-napi-cross }
          - { platform: linux-arm64-gnu, os: ubuntu-latest, target: aarch64-unknown-linux-gnu, flags: --use-napi-cross }
          - { platform: linux-x64-musl, os: ubuntu-latest, target: x86_64-unknown-linux-musl, flags: --cross-compile }
          - { platform: linux-arm64-musl, os: ubuntu-latest, target: aarch64-unknown-linux-musl, flags: --cross-compile }
          - { platform: darwin-x64, os: macos-latest, target: x86_64-apple-darwin, flags: '' }
          - { platform: darwin-arm64, os: macos-latest, target: aarch64-apple-darwin, flags: '' }
          - { platform: win32-x64-msvc, os: windows-latest, target: x86_64-pc-windows-msvc, flags: '' }
          - { platform: win32-arm64-msvc, os: windows-latest, target: aarch64-pc-windows-msvc, flags: '' }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup target add ${{ matrix.target }}
      - if: contains(matrix.target, 'musl')
        run: pip install cargo-zigbuild ziglang
      - run: |
          npx --yes --package @napi-rs/cli@3 napi build --release --target ${{ matrix.target }} ${{ matrix.flags }} --no-js --output-dir target/addon
          mv target/addon/*.node npm/${{ matrix.platform }}/bidi-browser-mcp.${{ matrix.platform }}.node
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: npm/${{ matrix.platform }}/*.node
          if-no-files-found: error

  suite:
    runs-on: ubuntu-latest
    container: rust:bookworm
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
        run: for package in linux-* darwin-* win32-* root; do npm publish "./$package" --provenance --access public; done
      - name: Publish to the MCP registry
        working-directory: target/stage
        run: |
          gh release download --repo modelcontextprotocol/registry --pattern 'mcp-publisher_linux_amd64.tar.gz' --output - | tar xz mcp-publisher
          ./mcp-publisher login github-oidc
          ./mcp-publisher publish
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md target/stage/bidi-browser-mcp.mcpb target/stage/server.json
