#!/usr/bin/env bash
# Installs the identity provider that tests/it/oauth runs, on the peers' Node.js.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p target/oauth
cd -P target/oauth
PATH=$OLDPWD/target/peers/node/bin:$PATH npm install --prefix . --no-audit --no-fund --loglevel=error \
    oidc-provider@9.16.1
