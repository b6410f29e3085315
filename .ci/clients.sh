#!/usr/bin/env bash
# Installs the agent clients that tests/it/config/agents runs, on the peers' Node.js.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p target/clients
cd -P target/clients
PATH=$OLDPWD/target/peers/node/bin:$PATH npm install --prefix . --no-audit --no-fund --loglevel=error \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
