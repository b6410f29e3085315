#!/usr/bin/env bash
# Installs what the page's tests need, and checks its libraries, types, lint, format and demo.
set -euo pipefail
cd "$(dirname "$0")/.."
modules=$PWD/target/page/node_modules
PATH=$PWD/target/peers/node/bin:$modules/.bin:$PATH

if ! command -v chromium >/dev/null || ! command -v firefox-esr >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium firefox-esr >/dev/null
fi

vendored=src/extras/page/vendor/packages.txt
mapfile -t libraries < <(cut -d' ' -f1 "$vendored" | uniq)
mkdir -p target/page
npm install --prefix "$(realpath target/page)" --no-audit --no-fund --loglevel=error "${libraries[@]}" \
    playwright-core@1.66.1 puppeteer-core@25.16.0 axe-core@4.14.1 esbuild@0.28.2 jsqr@1.4.0 \
    @modelcontextprotocol/ext-apps@2.2.0 @modelcontextprotocol/client@2.6.0 \
    typescript@7.1.2 @types/node@22.20.8 eslint@10.17.0 @eslint/js@10.0.1 prettier@3.10.3

while read -r package original copy; do
    cmp "$modules/${package%@*}/$original" "src/extras/page/vendor/$copy"
done <"$vendored"

tsc --project src/extras/page
tsc --project tests/page
NODE_PATH=$modules eslint --config tests/page/eslint.config.cjs --max-warnings 0 src/extras/page tests/page
prettier --check --log-level warn --print-width 100 --embedded-language-formatting off \
    'src/extras/page/*.{js,ts,json}' src/extras/page/{client,views} tests/page

# Not under `cargo test`, because the demo rebuilds the binary that other tests are running.
NODE_PATH=$modules node --test-reporter=spec --test tests/page/demo.test.cjs
