#!/usr/bin/env bash
# Installs the linters, and the programs of other makers that the peer tests run the server with.
# All but Debian's packages go under target/. What is there already is kept.
set -euo pipefail
cd "$(dirname "$0")/.."
peers=$PWD/target/peers
mkdir -p "$peers"

# Debian's `tack` is an unrelated program, which the server must pass over.
debian=(chromium curl firefox-esr git-lfs nginx-light openssh-client openssh-server openssl procps shellcheck tack)
installed=$(dpkg-query --show --showformat='${db:Status-Status}\n' "${debian[@]}" 2>/dev/null || true)
if [ "$(grep -cx installed <<<"$installed")" -lt "${#debian[@]}" ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${debian[@]}"
fi
mkdir -p /run/sshd

[ -x "$peers/python/bin/pip" ] || python3 -m venv "$peers/python"
"$peers/python/bin/pip" install -q --disable-pip-version-check mcp==2.4.1 pytest ruff mypy uv

[ -x "$peers/node/bin/node" ] || micromamba create -y -q -p "$peers/node" -c conda-forge 'nodejs>=22.19'
PATH=$peers/node/bin:$PATH npm install --prefix "$(realpath "$peers")" --no-audit --no-fund --loglevel=error \
    @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/inspector@2.12.0 \
    @modelcontextprotocol/conformance@0.2.0-alpha.12 opencode-ai@1.19.5 oidc-provider@9.16.1
.ci/clients.sh
