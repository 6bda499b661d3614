#!/usr/bin/env bash
# Fails if a library needs a newer glibc or rdma-core than the oldest that are supported.
#
#   check-versions.sh LIBRARY...
set -euo pipefail
export LC_ALL=C

# glibc 2.28 is that of RHEL 8. The other two are those of rdma-core 23.
declare -A newest=([GLIBC]=2.28 [IBVERBS]=1.1 [RDMACM]=1.2)

status=0
for library; do
  needs=$(readelf -W --version-info "$library" | sed -n 's/.* Name: \([A-Z]*\)_\([^ ]*\) .*Flags.*/\1 \2/p')
  while read -r family version; do
    [[ -n $family ]] || continue
    limit=${newest[$family]:-0}
    if ! printf '%s\n' "$version" "$limit" | sort --version-sort --check=quiet; then
      symbols=$(readelf -W --dyn-syms "$library" | grep -o "[^ ]*@${family}_$version\b" | paste -sd' ' || true)
      echo "$library needs ${family}_$version, and ${family}_$limit is the most allowed. Do without: $symbols" >&2
      status=1
    fi
  done <<<"$needs"
done
exit "$status"
