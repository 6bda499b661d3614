#!/usr/bin/env bash
# Builds the JNI libraries. Maven calls this.
#
#   build.sh JAVA_HOME OUTPUT_FOLDER MODE
#   build.sh --missing                      prints what this machine lacks to build them, if anything
#
# The modes:
#   optional  builds for this machine. Without a C toolchain it leaves a note in the library's
#             place, which the run-time error quotes.
#   required  builds for this machine, or fails.
#   release   builds for x86-64 and arm64, or fails; and runs check-versions.sh on the result.
#
# CC and CFLAGS are honoured. CROSS_CC names the compiler for the other processor.
set -euo pipefail
export LC_ALL=C

sources=$(dirname "$0")
compiler=${CC:-cc}
machine=$(uname -m)

has_header() { "$1" -E -x c - <<<"#include <$2>" >/dev/null 2>&1; }

missing() {
  if ! has_header "$compiler" string.h; then
    printf %s "a C compiler ($compiler)"
  elif ! has_header "$compiler" rdma/rdma_cma.h; then
    printf %s "the headers of libibverbs and librdmacm"
  fi
}

if [[ $1 == --missing ]]; then
  missing
  exit
fi

java_home=$1 output=$2 mode=$3
read -ra extra_flags <<<"${CFLAGS:-}"

# build COMPILER FILE ARGUMENT...
build() {
  "$1" -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -fPIC -fvisibility=hidden -shared -Wl,-z,relro,-z,now \
    -I"$java_home/include" -I"$java_home/include/linux" "${extra_flags[@]}" -o "$output/$2" "${@:3}"
}

# Before glibc 2.34, dlopen is in libdl. So libdl is named even where it is empty.
libdl=("-Wl,--no-as-needed" -l:libdl.so.2)

# shm works without this library, which needs nothing of RDMA's.
build_shm() {
  local files=("$sources/shm/library.c")
  [[ $2 != x86_64 ]] || files+=("$sources/shm/streaming_copy.c")
  build "$1" "libreactor-rdma-shm-$2.so" "${files[@]}" "${libdl[@]}"
}

build_rdma() {
  build "$1" "libreactor-rdma-$2.so" "$sources"/*.c "${@:3}" "${libdl[@]}" -lrdmacm -libverbs
}

# A cross build has no rdma-core to link with, and must still record the version of each symbol:
# with none, libibverbs would give the symbol's oldest, which takes other structures. The versions
# are the same on every processor, so this makes an empty library from what this machine's build uses.
#
# make_stub COMPILER FOLDER NAME VERSION_PREFIX
make_stub() {
  local symbols
  symbols=$(nm -D --undefined-only "$output/libreactor-rdma-$machine.so" | awk -v at="@$4" 'index($2, at) { print $2 }')
  awk -F@ '{ names[$2] = names[$2] $1 "; " } END { for (v in names) print v " { global: " names[v] "};" }' \
    <<<"$symbols" | sort >"$2/$3.map"
  awk -F@ '{ print "void " $1 "(void) {}" }' <<<"$symbols" |
    "$1" -x c - -shared -fPIC -o "$2/lib$3.so" "-Wl,-soname,lib$3.so.1" -Xlinker "--version-script=$2/$3.map"
}

mkdir -p "$output"
rm -f "$output"/libreactor-rdma-*.so "$output/missing.txt"
! has_header "$compiler" string.h || build_shm "$compiler" "$machine"

lacking=$(missing)
if [[ -n $lacking ]]; then
  echo "The native library for real RDMA cannot be built without $lacking." \
    "On Debian: apt-get install gcc libc6-dev libibverbs-dev librdmacm-dev" >&2
  [[ $mode == optional ]] || exit 1
  printf %s "$lacking" >"$output/missing.txt"
  exit 0
fi
build_rdma "$compiler" "$machine"
[[ $mode == release ]] || exit 0

case $machine in
  x86_64) other=aarch64 packages='gcc-aarch64-linux-gnu libc6-dev-arm64-cross' ;;
  aarch64) other=x86_64 packages='gcc-x86-64-linux-gnu libc6-dev-amd64-cross' ;;
  *) echo "A release is built on x86-64 or arm64, and this is $machine" >&2 && exit 1 ;;
esac
cross=${CROSS_CC:-$other-linux-gnu-gcc}
if ! has_header "$cross" rdma/rdma_cma.h; then
  echo "A release carries $other too, and cannot be built without $cross. On Debian: apt-get install $packages" >&2
  exit 1
fi

stubs=$(mktemp -d)
trap 'rm -rf "$stubs"' EXIT
make_stub "$cross" "$stubs" ibverbs IBVERBS_
make_stub "$cross" "$stubs" rdmacm RDMACM_
build_shm "$cross" "$other"
build_rdma "$cross" "$other" -L"$stubs" -Wl,--no-undefined
bash "$sources/check-versions.sh" "$output"/*.so
