#!/bin/sh
# Installs what the tests of landing drive into .tools/landing: gh, glab, a recent git, and commitlint.
set -eu

CONDA="gh=2.102.0 glab=1.91.0 git=2.56.0"
NPM="@commitlint/cli@20.5.3 @commitlint/config-conventional@20.5.3 @commitlint/config-angular@20.5.3"
target="$(cd "$(dirname "$0")/../.." && pwd)/.tools/landing"

if [ "$(cat "$target/installed" 2>/dev/null)" = "$CONDA $NPM" ]; then
    exit 0
fi
conda="$(command -v micromamba || command -v mamba || command -v conda)" || {
    echo "gh, glab and git come from conda-forge. Install micromamba." >&2
    exit 2
}
rm -rf "$target"
mkdir -p "$target/bin"
# shellcheck disable=SC2086
"$conda" create --quiet --yes --prefix "$target/conda" --override-channels -c conda-forge $CONDA
# shellcheck disable=SC2086
npm install --prefix "$target" --ignore-scripts --no-save --no-package-lock --no-audit --no-fund $NPM
for program in conda/bin/gh conda/bin/glab conda/bin/git node_modules/.bin/commitlint; do
    ln -sf "$target/$program" "$target/bin/"
done
echo "$CONDA $NPM" >"$target/installed"
