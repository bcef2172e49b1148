#!/bin/sh
# Install the agent programs, from their makers' npm packages, into .tools/agents.
# They need Node 22: the one on PATH if it is new enough, otherwise conda-forge's.
set -eu

PACKAGES="@openai/codex@0.177.3 @anthropic-ai/claude-code@2.1.358 @google/gemini-cli@0.72.0 opencode-ai@1.19.5"
PACKAGES="$PACKAGES @opencode/cli@2.2.5 @github/copilot@1.0.102 @qwen-code/qwen-code@0.24.4 droid@0.215.0"
NODE=22

target="$(cd "$(dirname "$0")/../.." && pwd)/.tools/agents"
if [ "$(cat "$target/installed" 2>/dev/null)" = "$PACKAGES" ] && [ -x "$target/bin/node" ]; then
    exit 0
fi
mkdir -p "$target/bin"

major="$(node -p 'process.versions.node.split(".")[0]' 2>/dev/null || echo 0)"
if [ "$major" -ge "$NODE" ]; then
    node="$(node -p process.execPath)"
else
    node="$target/node/bin/node"
    if [ ! -x "$node" ]; then
        conda="$(command -v micromamba || command -v mamba || command -v conda)" || {
            echo "The agent programs need Node $NODE or newer. Put it on PATH, or install micromamba." >&2
            exit 2
        }
        "$conda" create --quiet --yes --prefix "$target/node" --override-channels -c conda-forge "nodejs=$NODE"
    fi
    PATH="$target/node/bin:$PATH"
fi

# The install scripts would start the programs with a network, and only link what is linked below.
# shellcheck disable=SC2086
npm install --prefix "$target" --ignore-scripts --no-save --no-package-lock --no-audit --no-fund $PACKAGES
modules="$target/node_modules"
link() { ln -sf "$2" "$target/bin/$1"; }
link node "$node"
link codex "$modules/.bin/codex"
link gemini "$modules/.bin/gemini"
link claude "$modules"/@anthropic-ai/claude-code-*/claude
link opencode "$modules"/opencode-*/bin/opencode
link opencode2 "$modules"/@opencode/cli-*/bin/opencode
link copilot "$modules"/@github/copilot-*/copilot
link qwen "$modules/.bin/qwen"
link droid "$modules"/@factory/cli-*/bin/droid
echo "$PACKAGES" >"$target/installed"
