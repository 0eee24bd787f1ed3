#!/usr/bin/env bash
# Installs a released binary, if its checksum is right: install-release.sh DOWNLOADS_URL TAG DIRECTORY [SHA256]
# Exits with 3 if there is no such release for this machine, so that the caller can build one.
set -euo pipefail

downloads=$1 tag=$2 directory=$3 expected=${4:-}

no_release() {
    echo "$1" >&2
    # A checksum promises one exact binary, so nothing else may take its place.
    if [ -n "$expected" ]; then exit 1; fi
    exit 3
}

# Only a 404 means that a file is not there. Any other failure stops the install.
download() {
    local status
    status=$(curl --silent --show-error --location --retry 3 --output "$work/$1" --write-out '%{http_code}' \
        "$downloads/$tag/$1") || exit 1
    case $status in
        200) ;;
        404) no_release "The release $tag has no $1." ;;
        *) echo "$downloads/$tag/$1 answers $status." >&2; exit 1 ;;
    esac
}

case $(uname -s)-$(uname -m) in
    Linux-x86_64) target=x86_64-unknown-linux-musl ;;
    Linux-aarch64) target=aarch64-unknown-linux-musl ;;
    Darwin-arm64) target=aarch64-apple-darwin ;;
    Darwin-x86_64) target=x86_64-apple-darwin ;;
    MINGW*-x86_64 | MSYS*-x86_64) target=x86_64-pc-windows-msvc ;;
    *) no_release "There are no releases for this kind of machine." ;;
esac
[[ $tag == v* ]] || no_release "'$tag' is not the tag of a release."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
archive=olm-bundle-$tag-$target.tar.gz
download "$archive"

if [ -z "$expected" ]; then
    download SHA256SUMS
    expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$work/SHA256SUMS")
fi
actual=$(openssl dgst -sha256 -r "$work/$archive" | cut -d ' ' -f 1)
if [ "$actual" != "$expected" ]; then
    echo "$archive has the checksum $actual, and not '$expected'. Nothing was installed." >&2
    exit 1
fi

mkdir -p "$directory"
tar -xzf - -C "$directory" < "$work/$archive"
