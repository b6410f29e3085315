#!/usr/bin/env bash
# Installs the crate as users do, outside the checkout, and has each copy claim a task.
set -euo pipefail
repo=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$repo/target/installs

cargo package --locked --no-verify --quiet
if cargo package --list | grep -Ev '^(src/|docs/|Cargo\.|README\.md$|LICENSE$|\.cargo_vcs_info)'; then
    echo 'The package holds files that it does not need.' >&2
    exit 1
fi
tar -xzf "$CARGO_TARGET_DIR"/package/tackboard-mcp-*.crate -C "$scratch"
cd "$scratch"
cargo install --quiet --locked --root packaged --path tackboard-mcp-*
cargo install --quiet --root cloned --git "file://$repo" tackboard-mcp

for root in packaged cloned; do
    ln -s "$repo/target/tack-0.4.2/bin/tack" "$root/bin/tack"
    TACKBOARD_DB=$scratch/$root.db TACKBOARD_AGENT=ci TACKBOARD_MCP_INIT=1 \
        "$repo/target/peers/python/bin/python" "$repo/tests/peers/client.py" "$root/bin/tackboard-mcp" auto
    "$root/bin/tackboard-mcp" doctor --db "$root.db" --agent ci
done
