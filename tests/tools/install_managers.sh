#!/bin/sh
# Installs the package and task managers that `pytest -m runners` runs under the sandboxes, into .tools/managers.
# mise and just come through micromamba; their tests skip without it.
set -eu
tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools/managers"
[ ! -e "$tools/installed" ] || exit 0
mkdir -p "$tools/bin"

python3 -m venv "$tools/python"
"$tools/python/bin/pip" install --quiet uv hatch pdm pipenv
for program in uv uvx hatch pdm pipenv; do
    ln -sf "$tools/python/bin/$program" "$tools/bin/$program"
done

echo '{"private": true}' > "$tools/package.json"
npm install --prefix "$tools" --no-package-lock --no-audit --no-fund pnpm@12.31.0 express@5
ln -sf "$tools/node_modules/.bin/pnpm" "$tools/bin/pnpm"

if command -v micromamba > /dev/null; then
    micromamba create --quiet --yes --prefix "$tools/conda" --override-channels -c conda-forge mise just
    ln -sf "$tools/conda/bin/mise" "$tools/conda/bin/just" "$tools/bin/"
fi
touch "$tools/installed"
