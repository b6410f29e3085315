#!/usr/bin/env bash
# Installs the crate and the wheel as users do, outside the checkout, and has each copy claim a task.
set -euo pipefail
repo=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$repo/target/installs
# Optimising is most of a release build's time, and changes nothing about what gets installed where.
export CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16

# All three installs share one build. Cargo goes by file dates, which a package does not keep, so it
# would also take an earlier run's build for this one.
cargo clean --quiet --release --package tackboard-mcp
cargo package --locked --no-verify --quiet
if cargo package --list | grep -Ev '^(src/|docs/|Cargo\.|README\.md$|CHANGELOG\.md$|LICENSE$|\.cargo_vcs_info)'; then
    echo 'The package holds files that it does not need.' >&2
    exit 1
fi
tar -xzf "$CARGO_TARGET_DIR"/package/tackboard-mcp-*.crate -C "$scratch"
cd "$scratch"
cargo install --quiet --locked --root packaged --path tackboard-mcp-*
cp "$repo/pyproject.toml" tackboard-mcp-*/
uv=$repo/target/peers/python/bin/uv
python=$repo/target/tack-0.4.2/bin/python
"$uv" build --quiet --wheel --python "$python" --out-dir dist tackboard-mcp-*/
UV_TOOL_DIR=$scratch/tools UV_TOOL_BIN_DIR=$scratch/wheel/bin \
    "$uv" tool install --quiet --python "$python" dist/*.whl
cargo install --quiet --root cloned --git "file://$repo" tackboard-mcp

for root in packaged cloned; do
    ln -s "$repo/target/tack-0.4.2/bin/tack" "$root/bin/tack"
done
for root in packaged cloned wheel; do
    bare=(env -i HOME="$scratch" PATH="$scratch/$root/bin" TACKBOARD_DB="$scratch/$root.db" TACKBOARD_AGENT=ci)
    "${bare[@]}" TACKBOARD_MCP_INIT=1 \
        "$repo/target/peers/python/bin/python" "$repo/tests/peers/client.py" tackboard-mcp auto
    "${bare[@]}" tackboard-mcp doctor | tee "$root.report"
done
if ! grep -qF "$scratch/tools/tackboard-mcp/bin/tack, version" wheel.report; then
    echo 'The wheel does not use the tack that it brought.' >&2
    exit 1
fi
