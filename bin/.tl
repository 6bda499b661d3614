#!/usr/bin/env bash
# Runs the tests tagged "lab" inside the lab, on real kernel RDMA. A run of all classes is shared
# between two guests: one for the library and the short tests of cards, and one for the programs.
#
#   bin/test-lab [--full] [CLASS_NAME_REGEX]
#
# Build first, as bin/test does: mvn -Plab -DskipTests package
# JAVA_OPTS goes to the JVM, and LAB_ENV, as NAME=VALUE words, into its environment.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=test-support/test-jvm.sh
source test-support/test-jvm.sh

tags='lab & !cards & !full'
guest_seconds=1500
listings=()
for listing in */target/test.classpath; do
  # The tests of gRPC are all long, and its jars slow the start of every JVM in the guest.
  [[ $listing == reactor-rdma-grpc/* ]] || listings+=("$listing")
done
if [[ ${1:-} == --full ]]; then
  tags='lab & !cards & !huge'
  guest_seconds=4200
  # First, since gRPC needs a newer Guava than the one that the core's tests bring.
  listings=(reactor-rdma-grpc/target/test.classpath "${listings[@]}")
  # Spring's jars slow the start of every JVM in the guest, and only a long test needs them.
  listings+=(examples/*/target/test.classpath)
  shift
fi
classes=".*(${1:-Test}).*"
use_modules "${listings[@]}"
test-support/released >/dev/null # The guest has no network to build a release with.
read -ra environment <<<"${LAB_ENV:-}"

# picked GREP_ARGUMENT... prints the folders of tests that grep picks, as a path.
picked() { printf '%s\n' "${test_classes[@]}" | grep "$@" | paste -sd:; }
lab=("${environment[@]}" "${test_jvm[@]}" "${junit[@]}" --include-tag "$tags" --include-classname "$classes" --scan-classpath)
of_programs='/(reactor-rdma-(cli|grpc|service)|examples/[^/]*)/target/'

programs() { in_guest "$guest_seconds" "${lab[@]}" "$(picked -E "$of_programs")"; }
library() {
  local first second
  use_shim
  printf -v first '%q ' env "${lab[@]}" "$(picked -vE "$of_programs")"
  printf -v second '%q ' env "${with_shim[@]}" "${junit[@]}" --include-tag 'cards & !full' --scan-classpath "$(picked /reactor-rdma-cli/)"
  # shellcheck disable=SC2016 # The guest expands it.
  in_guest "$guest_seconds" bash -c 'eval "$1"; status=$?; eval "$2" && exit $status' guest "$first" "$second"
}

if (($#)); then
  in_guest "$guest_seconds" "${lab[@]}" "$(picked .)"
else
  library 2>&1 | stamp >/tmp/lab-library.log & programs 2>&1 | stamp >/tmp/lab-programs.log; wait
fi
