#!/usr/bin/env bash
# Builds a scratch copy that has no src/extras, and runs the twelve tools' tests on it.
set -euo pipefail
cd "$(dirname "$0")/.."
repo=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$scratch"
cd "$scratch"

rm -r src/extras
cp .ci/core_only.rs src/cli.rs
sed -i '/^mod extras;/d' src/lib.rs
# The core keeps what only extras call, so some of it is now unused.
sed -i '0,/^#!\[/s//#![allow(unused)]\n&/' src/lib.rs

mkdir target
ln -s "$repo/target/tack-0.4.2" target/
# The dependencies' builds are shared with the checkout. Another version keeps this crate's apart.
export CARGO_BUILD_BUILD_DIR=${CARGO_TARGET_DIR:-$repo/target} CARGO_TARGET_DIR=$scratch/target
sed -i '0,/^version = .*/s//version = "0.0.0"/' Cargo.toml
cargo test-twelve
