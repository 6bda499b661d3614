package io.reactorrdma.compatibility;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A release and today's build talk to each other, in both directions. Both run the same class
 * files, compiled against the release. A JVM is slow to start in the lab, so each build has one,
 * which plays both roles in all the tests.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class MixedWireContract {
  static final int STREAM_BYTES = 2_109_497;

  private final Map<Release, Ends> running = new HashMap<>();

  private record Ends(Peer released, Peer today) {}

  abstract String host();

  abstract String transport();

  abstract String provider();

  abstract List<String> jvmOptions();

  abstract int roundTrips();

  @AfterAll
  void stopPeers() {
    running.values().forEach(ends -> List.of(ends.released(), ends.today()).forEach(Peer::close));
  }

  Peer server(Direction direction) {
    Ends ends = ends(direction.release());
    return direction.releaseServes() ? ends.released() : ends.today();
  }

  Peer client(Direction direction) {
    Ends ends = ends(direction.release());
    return direction.releaseServes() ? ends.today() : ends.released();
  }

  private Ends ends(Release release) {
    return running.computeIfAbsent(
        release,
        unused ->
            new Ends(
                new Peer(release, release.build(), jvmOptions()),
                new Peer(release, Build.today(), jvmOptions())));
  }

  String intactStreams() {
    return transport() + " up=" + STREAM_BYTES + " down=" + STREAM_BYTES;
  }

  static List<Direction> directions() {
    return Direction.all();
  }

  static Stream<Arguments> streamModes() {
    return Direction.all().stream()
        .flatMap(
            direction ->
                Stream.of(
                    arguments(direction, "DEFAULT", "DEFAULT"),
                    arguments(direction, "FIXED_WINDOW", "DEFAULT"),
                    arguments(direction, "DEFAULT", "FIXED_WINDOW"),
                    arguments(direction, "SHARED", "DEFAULT"),
                    arguments(direction, "DEFAULT", "SHARED")));
  }

  @ParameterizedTest(name = "{0}: server {1}, client {2}")
  @MethodSource("streamModes")
  void streamsOfManyWindowsArriveIntact(Direction direction, String serverMode, String clientMode) {
    int port = server(direction).listen("serve-streams", serverMode, host());

    assertThat(client(direction).ask("stream", clientMode, host(), port))
        .isEqualTo(intactStreams());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("directions")
  void largeValuesArriveIntact(Direction direction) {
    String[] sizes = {"0", "1", "65536", "131071", "131073", "1048577", "5000000"};
    int port = server(direction).listen("serve-commands", "DEFAULT", host());

    assertThat(client(direction).ask("values", "DEFAULT", host(), port, sizes))
        .isEqualTo(
            Stream.of(sizes)
                .map(size -> size + "/" + size)
                .collect(joining(" ", transport() + " ", "")));
  }

  static Stream<Arguments> sleepingModes() {
    return Direction.all().stream()
        .flatMap(
            direction ->
                Stream.of(
                    arguments(direction, "SLEEPING"), arguments(direction, "SHARED_SLEEPING")));
  }

  /** With one command in flight on each connection, a lost wake-up stops the count. */
  @ParameterizedTest(name = "{0}: {1}")
  @MethodSource("sleepingModes")
  void sleepingEndsWakeEachOther(Direction direction, String mode) {
    int port = server(direction).listen("serve-commands", mode, host());

    assertThat(client(direction).ask("count", mode, host(), port, Integer.toString(roundTrips())))
        .isEqualTo(Collections.nCopies(4, roundTrips()).toString());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("directions")
  void eachVerbHasItsEffect(Direction direction) {
    Peer owner = server(direction);
    int port = owner.listen("listen", "DEFAULT", host());
    String owning = owner.start("own-memory", "DEFAULT", host(), port);

    assertThat(client(direction).ask("use-memory", "DEFAULT", host(), port))
        .isEqualTo(
            "rejected=busy provider=%s read=300000 added=40 swapped=42 kept=77 immediate=-9"
                + " received=thanks stale=REMOTE_ACCESS_ERROR",
            provider());
    assertThat(owner.result(owning))
        .isEqualTo(
            "hello=hi immediate=16909060 written=300000 words=77,1099511627776 received=300000"
                + " invalidated=true window=4096");
  }
}
