# shellcheck shell=bash
# The JVM that runs tests on a device, outside Maven. Source this from the project's root.

# use_modules LISTING... takes each module's target/test.classpath. It sets test_classes to the
# folders that hold tests for a device, and test_jvm to a java command that has them on its class path.
use_modules() {
  local listing classes options entries=()
  test_classes=()
  for listing; do
    classes=$PWD/${listing%.classpath}-classes
    grep -rqsE 'io/reactorrdma/testing/(Lab|Cards)' "$classes" || continue
    test_classes+=("$classes")
    mapfile -t -O "${#entries[@]}" entries < <(printf '%s\n' "$classes" "${classes%test-classes}classes"; tr : '\n' <"$listing"; echo)
  done
  ((${#entries[@]})) || { echo "$0: nothing is built. Run: mvn -Plab -DskipTests package" >&2; exit 2; }
  read -ra options <<<"${JAVA_OPTS:-}"
  # The guest's processor is emulated, so start-up is what costs: the same classes have been verified
  # outside, and BlockHound need not start a second JVM to attach itself.
  # shellcheck disable=SC2034 # The scripts that source this use it.
  test_jvm=("${JAVA_HOME:+$JAVA_HOME/bin/}java" -ea -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
    -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Djdk.attach.allowAttachSelf=true
    -XX:+AllowRedefinitionToAddDeleteMethods -XX:+EnableDynamicAgentLoading "-Dproject.root=$PWD"
    "${options[@]}" -cp "$(printf '%s\n' "${entries[@]}" | awk 'NF && !seen[$0]++' | paste -sd:)")
}

# use_shim builds the library that imitates cards, and sets with_shim to test_jvm under that library.
use_shim() {
  local shim=$PWD/test-support/target/libcards.so
  "${CC:-cc}" -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -fPIC -shared -o "$shim.$$" test-support/cards/*.c -libverbs
  mv "$shim.$$" "$shim"
  # shellcheck disable=SC2034 # The scripts that source this use it.
  with_shim=("LD_PRELOAD=$shim" CARD_FOLDER=/tmp/card "${test_jvm[@]}")
}

# shellcheck disable=SC2034 # The scripts that source this use it.
junit=(org.junit.platform.console.ConsoleLauncher execute --disable-banner --disable-ansi-colors
  --details testfeed --fail-if-no-tests --include-engine junit-jupiter)

# in_guest SECONDS COMMAND... runs a command in a new guest of the lab, with Valkey at hand.
in_guest() {
  RDMA_LAB_TIMEOUT=${RDMA_LAB_TIMEOUT:-$1} bin/rdma-lab env "VALKEY_BIN=$(bin/valkey-rdma)" \
    ${RDMA_LAB_CACHE:+"RDMA_LAB_CACHE=$RDMA_LAB_CACHE"} "${@:2}"
}

# built_tests MAVEN_ARGUMENT... runs the tests that have been built, and changes no class or jar. The
# compile phase does no work here, but lets Maven find the other modules in their target folders.
built_tests() {
  local kotlin=()
  [[ ! -e reactor-rdma-service/target/test-classes/META-INF/reactor-rdma-service.kotlin_module ]] || kotlin=(-Pkotlin)
  mvn -B --no-transfer-progress "${kotlin[@]}" -Dmaven.main.skip -Dmaven.resources.skip -Dexec.skip "$@" compile surefire:test
}

# jdk_home VERSION prints the folder of such a JDK: from JAVA25_HOME or the like, or under /usr/lib/jvm.
jdk_home() {
  local home chosen=JAVA$1_HOME
  for home in "${!chosen:-}" "${JAVA_HOME:-}" /usr/lib/jvm/*; do
    [[ -n $home && -x $home/bin/javac ]] && grep -qs "^JAVA_VERSION=\"$1[.\"]" "$home/release" && echo "$home" && return
  done
  return 1
}

# in_turn 'COMMAND WORD...'... runs each command, even after one has failed, and then names the failures.
in_turn() {
  local stage words started failed=()
  for stage; do
    read -ra words <<<"$stage"
    started=$SECONDS
    "${words[@]}" || failed+=("$stage")
    echo "== $stage took $((SECONDS - started)) s"
  done
  ((${#failed[@]} == 0)) || { printf '== %s failed\n' "${failed[@]}"; return 1; }
}

# side_by_side COMMAND COMMAND runs both at once, since a guest keeps only one core busy. The
# second one's output follows the first's. The whole ends with a failure, where a reader looks first.
side_by_side() {
  local logs first=0 second=0
  logs=$(mktemp -d)
  "$2" >"$logs/second" 2>&1 &
  "$1" 2>&1 | tee "$logs/first" || first=$?
  wait $! || second=$?
  cat "$logs/second"
  if ((first)); then
    echo "$1 failed with status $first. Its output ended:"
    tail -n 80 "$logs/first"
  fi
  rm -r "$logs"
  return $((first ? first : second))
}
