#!/bin/sh
# Does what a user of the published crate does, with only the files that `cargo package` takes.
set -eu

checkout="$(cd "$(dirname "$0")/.." && pwd)"
outside="$(mktemp -d)"
trap 'rm -rf "$outside"' EXIT

cd "$checkout"
cargo package --locked --allow-dirty --no-verify --quiet --target-dir "$outside"
cd "$outside"
tar -xzf package/olm-bundle-*.crate --strip-components=1
cargo install --locked --force --path . --root "$checkout/target/packaged" --target-dir "$checkout/target/packaged/build"
