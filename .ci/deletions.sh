#!/usr/bin/env bash
# Shows that each extra can be deleted, and that the twelve tools work with all of them gone.
set -euo pipefail
cd "$(dirname "$0")/.."
repo=$PWD

# Each folder of src/extras, with the extras that need it and so are deleted with it.
declare -A needed_by=(
    [config]="run"
    [links]="team http page run"
    [toolsets]="team page run"
    [team]="page run"
    [http]="page run"
    [page]="run"
    [run]=""
)

# The tests of the twelve tools, and then those among them that use an extra.
core_tests=(arguments:: awkward_text:: concurrency:: init:: pause:: policy:: prestart:: processes::
    protocol:: replies:: twin_board::the_twelve catalogue::the_default_is catalogue::the_descriptions)
needs_an_extra=(the_toolsets ids_statuses_and_priorities and_so_does_a_wait a_file_saved_on_windows)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$scratch"
cd "$scratch"
mkdir target
ln -s "$repo/target/tack-0.4.2" target/
# The dependencies' builds are shared with the checkout. Another version keeps this crate's apart.
export CARGO_BUILD_BUILD_DIR=${CARGO_TARGET_DIR:-$repo/target} CARGO_TARGET_DIR=$scratch/target
sed -i '0,/^version = .*/s//version = "0.0.0"/' Cargo.toml
# The core keeps what only extras call, so deleting them leaves unused code.
sed -i '0,/^#!\[/s//#![allow(unused)]\n&/' src/lib.rs

# Removes the lines of a file that name a module, with any attribute on the line above them.
unlist() {
    perl -0pi -e 's/^(#\[cfg.*\]\n)?.*\b'"$1"'(;|::).*\n//gm' "$2"
}

# Restores src/extras, and then deletes these folders and the lines of the list that name them.
delete() {
    echo "Without: $*"
    rm -r src/extras
    cp -r "$repo/src/extras" src/
    for folder; do
        rm -r "src/extras/$folder"
        unlist "${folder##*/}" src/extras/mod.rs
    done
}

for folder in "$repo"/src/extras/*/; do
    extra=$(basename "$folder")
    read -ra others <<<"${needed_by[$extra]?add this extra to needed_by}"
    delete "$extra" "${others[@]}"
    cargo check --quiet
done

delete http/oauth
unlist oauth src/extras/http/mod.rs
cargo check --quiet

echo "With the feature http, and without the feature oauth"
cp -r "$repo/src/extras" src/
cargo check --quiet --all-targets --no-default-features --features http

delete "${!needed_by[@]}"
cargo test --quiet --no-default-features --test it -- "${core_tests[@]}" "${needs_an_extra[@]/#/--skip=}"
