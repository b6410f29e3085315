#!/usr/bin/env bash
# Type-checks the build for Windows, which has code that Linux never compiles.
# `oauth` is left out, since its C code needs a compiler for Windows.
set -euo pipefail
cd "$(dirname "$0")/.."
triple=x86_64-pc-windows-msvc
version=$(rustc --version | cut -d' ' -f2)
library=$PWD/target/rust-std-$triple-$version

[ -d "$library/lib/rustlib/$triple" ] ||
    micromamba create -y -q -p "$library" -c conda-forge "rust-std-$triple=$version=unix_*"
CARGO_ENCODED_RUSTFLAGS=--sysroot=$library \
    cargo check --locked --no-default-features --features http --target "$triple"
