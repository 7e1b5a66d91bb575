#!/bin/sh
# Packs the built driver and command into a Debian package.
# Usage: packaging/deb.sh FOLDER_OF_THE_BUILD OUTPUT_FOLDER
set -eu
umask 022
source=$(cd "$(dirname "$0")/.." && pwd)
built=$1
output=$2
identity() { sed -n "s/^ *\"$1\": \"\(.*\)\",\{0,1\}$/\1/p" "$source/vendor-icd.json"; }
library=/usr/lib/ferrocl/$(identity library)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/ferrocl
install -D -s "$built/ferrocl" "$root/usr/bin/ferrocl"
install -D -s -m 644 "$built/$(identity library)" "$root$library"
install -D -m 644 -t "$root/usr/share/doc/ferrocl" "$source"/CHANGELOG.md "$source"/LICENSE-* "$source"/docs/*
# It is no conffile, so that removing the package removes the registration.
mkdir -p "$root/etc/OpenCL/vendors" "$root/DEBIAN" "$output"
echo "$library" >"$root/etc/OpenCL/vendors/$(identity icd_file)"

touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O "$root/usr/bin/ferrocl" "$root$library")
cat >"$root/DEBIAN/control" <<END
Package: ferrocl
Version: $("$built/ferrocl" --version | cut -d ' ' -f 2)
Architecture: $(dpkg --print-architecture)
Maintainer: $(identity vendor)
Installed-Size: $(du -sk "$root" | cut -f 1)
Depends: ${depends#shlibs:Depends=}, ocl-icd-libopencl1 | libopencl1
Provides: opencl-icd
Suggests: clinfo
Section: libs
Priority: optional
Description: OpenCL driver for CPUs
 Ferrocl runs OpenCL programs on the processor's cores and vector units.
 It brings its own compiler, and the ferrocl command.
END
dpkg-deb --root-owner-group -Zzstd --build "$root" "$output"
