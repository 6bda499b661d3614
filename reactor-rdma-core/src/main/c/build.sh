#!/usr/bin/env bash
# Builds the JNI libraries. Maven calls this.
#
#   build.sh JAVA_HOME OUTPUT_FOLDER REQUIRED
#
# Without a C toolchain it leaves a note in the library's place, which the run-time error quotes;
# or, if REQUIRED is true, it fails. CC and CFLAGS are honoured.
set -euo pipefail

java_home=$1 output=$2 required=$3
sources=$(dirname "$0")
compiler=${CC:-cc}
library=$output/libreactor-rdma-$(uname -m).so
shm_library=$output/libreactor-rdma-shm-$(uname -m).so
read -ra extra_flags <<<"${CFLAGS:-}"

mkdir -p "$output"
rm -f "$library" "$shm_library" "$output/missing.txt"

build() {
  "$compiler" -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -fPIC -fvisibility=hidden -shared \
    -I"$java_home/include" -I"$java_home/include/linux" "${extra_flags[@]}" -o "$@"
}

# This one only speeds shm up, and needs nothing of RDMA's.
if [[ $(uname -m) == x86_64 ]] && "$compiler" -E -x c - <<<'#include <string.h>' >/dev/null 2>&1; then
  build "$shm_library" "$sources"/shm/*.c
fi

missing=
if ! command -v "$compiler" >/dev/null; then
  missing="a C compiler ($compiler)"
elif ! "$compiler" -E -x c - <<<'#include <rdma/rdma_cma.h>' >/dev/null 2>&1; then
  missing="the headers of libibverbs and librdmacm"
fi

if [[ -n $missing ]]; then
  echo "The native library for real RDMA cannot be built without $missing." \
    "On Debian: apt-get install gcc libc6-dev libibverbs-dev librdmacm-dev" >&2
  [[ $required != true ]] || exit 1
  printf %s "$missing" >"$output/missing.txt"
  exit 0
fi

build "$library" "$sources"/*.c -Wl,--as-needed -lrdmacm -libverbs -ldl
