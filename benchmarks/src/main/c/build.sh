#!/usr/bin/env bash
# Builds the verbs that complete in memory, the C program that runs on them, and the library that
# puts sockets on SMC, into a folder.
set -euo pipefail
sources=$(dirname "$0") output=$1
flags=(-std=gnu2x -O2 -Wall -Wextra -Werror)
mkdir -p "$output"
cc "${flags[@]}" -fPIC -shared -o "$output/memory-verbs.so" "$sources"/memory_*.c
cc "${flags[@]}" -o "$output/ping-pong" "$sources/ping_pong.c" "$output/memory-verbs.so"
cc "${flags[@]}" -fPIC -shared -o "$output/smc-sockets.so" "$sources/smc_sockets.c"
