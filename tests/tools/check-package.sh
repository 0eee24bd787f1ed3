#!/bin/sh
# Lints the crate from only the files that `cargo package` takes, which are those that a user of the
# published crate gets. The arguments go to cargo.
set -eu

checkout="$(cd "$(dirname "$0")/../.." && pwd)"
outside="$(mktemp -d)"
trap 'rm -rf "$outside"' EXIT

cd "$checkout"
cargo package --locked --allow-dirty --no-verify --quiet --target-dir "$outside"

cd "$outside"
tar -xzf package/olm-bundle-*.crate
cd olm-bundle-*/

# The dependencies are those of the checkout, which has compiled them already. The crate's own
# files get the present time, or cargo would take the checkout's result for theirs.
find . -type f -exec touch {} +
cargo clippy --locked --target-dir "$checkout/target" "$@" -- -D warnings
