#!/bin/sh
# Installs each package into a temporary folder, runs a kernel through it, removes it, and looks for what is left.
# Usage: packaging/check.sh PACKAGE...   where each is a .deb, a wheel, or a git URL that pip takes
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export FERROCL_CACHE_DIR="$work/cache"

check_deb() {
    mkdir -p "$root/var/lib/dpkg"
    in_root() { dpkg --root="$root" --log=/dev/null --force-not-root --force-bad-path --force-depends "$@"; }
    in_root --install "$1"
    OCL_ICD_VENDORS=$root$(cat "$root"/etc/OpenCL/vendors/*.icd) "$root/usr/bin/ferrocl" doctor
    "$root/usr/bin/ferrocl" build /dev/null
    in_root --remove ferrocl
}

check_python() {
    python3 -m venv "$root"
    "$root/bin/pip" install --quiet "$1"
    mkdir "$root/no-drivers"
    OCL_ICD_VENDORS=$root/no-drivers "$root/bin/python" -I - <<'END'
import numpy, pyopencl, pyopencl.array
[platform] = pyopencl.get_platforms()
queue = pyopencl.CommandQueue(pyopencl.Context(platform.get_devices()))
total = pyopencl.array.arange(queue, 1000, dtype=numpy.int32).get().sum()
assert (platform.name, total) == ("Ferrocl", 499500), (platform.name, total)
END
    "$root/bin/ferrocl" doctor
    "$root/bin/pip" uninstall --quiet --yes ferrocl
}

for package; do
    root=$(mktemp -d -p "$work")
    case $package in
    *.deb) check_deb "$package" ;;
    *) check_python "$package" ;;
    esac
    left=$(find "$root" -iname '*ferrocl*')
    [ -z "$left" ] || { echo "removing $package left $left" >&2; exit 1; }
    echo "$package installs, runs a kernel and goes without trace"
done
