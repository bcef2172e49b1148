#!/bin/sh
# Installs the test runners that `pytest -m runners` drives into .tools/runners.
# Go and Rust are used if this machine has them (Go also through micromamba); their tests skip otherwise.
set -eu
tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools/runners"
packages="jest@30.5.2 vitest@3.2.4 vite@7.1.12 mocha@11.8.0 prettier@3.10.3 turbo@2.11.14"
mkdir -p "$tools/bin"

if [ "$(cat "$tools/installed" 2>/dev/null)" != "$packages" ]; then
    echo '{"private": true}' > "$tools/package.json"
    # shellcheck disable=SC2086
    npm install --prefix "$tools" --no-package-lock --no-audit --no-fund --save-exact $packages
    echo "$packages" > "$tools/installed"
fi

if command -v go > /dev/null; then
    ln -sf "$(go env GOROOT)/bin/go" "$tools/bin/go"
elif [ ! -x "$tools/bin/go" ] && command -v micromamba > /dev/null; then
    if micromamba create --quiet --yes --prefix "$tools/go" --channel conda-forge go-nocgo=1.26.3; then
        ln -sf "$tools/go/bin/go" "$tools/bin/go"
    fi
fi

if [ -x "$tools/bin/go" ]; then
    ln -sf "$("$tools/bin/go" env GOROOT)/bin/gofmt" "$tools/bin/gofmt"
fi

if [ ! -x "$tools/bin/tox" ]; then
    python3 -m venv "$tools/tox"
    "$tools/tox/bin/pip" install --quiet tox==4.71.1
    ln -sf "$tools/tox/bin/tox" "$tools/bin/tox"
fi

# The toolchain itself, since rustup's stand-ins need the HOME that the tests replace.
if sysroot="$(rustc --print sysroot 2> /dev/null)"; then
    for program in cargo rustc rustdoc; do
        if [ -x "$sysroot/bin/$program" ]; then
            ln -sf "$sysroot/bin/$program" "$tools/bin/$program"
        fi
    done
fi
