#!/bin/sh
# Starts the server with the user's own Node. Claude Desktop's built-in one is reported to refuse third-party addons on
# macOS, and a desktop program's PATH seldom holds Node, so the usual places are tried too.
bin="$(dirname "$0")/bin/bidi-browser-mcp.js"
for node in "$(command -v node)" /opt/homebrew/bin/node /usr/local/bin/node "$HOME/.volta/bin/node" "$HOME"/.nvm/versions/node/*/bin/node; do
  if [ -x "$node" ] && "$node" "$bin" --version </dev/null >/dev/null 2>&1; then
    exec "$node" "$bin"
  fi
done
echo 'bidi-browser-mcp needs Node 20.19 or later. Install it, then start the client again.' >&2
exit 1
