#!/bin/sh
# Makes sure that the tests find a real registry, skopeo and nginx. What is not on PATH is unpacked from Debian's
# packages into target/tools: nothing is installed, no service starts, and root is not needed.
set -eu

tools="$(cd "$(dirname "$0")/../.." && pwd)/target/tools"
PATH="$PATH:$tools/bin"

# All three take this flag.
works() {
    "$1" -v >/dev/null 2>&1
}

missing=""
for program in docker-registry nginx skopeo; do
    works "$program" || missing="$missing $program"
done
[ -n "$missing" ] || exit 0

give_up() {
    echo "The tests need these programs on PATH:$missing" >&2
    echo "Debian and Ubuntu have packages of the same names. Elsewhere, install nginx and skopeo, and link the" >&2
    echo "'registry' binary of the distribution project as 'docker-registry'." >&2
    exit 1
}

apt_get() {
    apt-get -qq -o "Dir::State::lists=$tools/apt/lists" -o "Dir::Cache=$tools/apt" -o Debug::NoLocking=true \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

command -v apt-get >/dev/null || give_up
echo "Unpacking$missing into target/tools" >&2
mkdir -p "$tools/apt/lists/partial" "$tools/apt/archives/partial" "$tools/bin"
apt_get update || give_up
# shellcheck disable=SC2086 # one word for each package
apt_get install --yes --reinstall --download-only --no-install-recommends $missing || give_up
for package in "$tools"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$tools/root"
done
rm -rf "$tools/apt"

libraries="$(find "$tools/root" -name '*.so*' -exec dirname {} \; | sort -u | tr '\n' ':')"
for program in $missing; do
    unpacked="$(find "$tools/root/usr" -type f -path "*bin/$program")"
    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "${libraries%:}" "$unpacked" >"$tools/bin/$program"
    chmod +x "$tools/bin/$program"
    works "$program" || give_up
done
