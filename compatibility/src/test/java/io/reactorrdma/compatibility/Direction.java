package io.reactorrdma.compatibility;

import java.util.List;
import java.util.stream.Stream;

/** Which of a release and today's build is the server, and which the client. */
record Direction(Release release, boolean releaseServes) {
  static List<Direction> all() {
    return Release.all().stream()
        .flatMap(release -> Stream.of(new Direction(release, true), new Direction(release, false)))
        .toList();
  }

  Build server() {
    return releaseServes ? release.build() : Build.today();
  }

  Build client() {
    return releaseServes ? Build.today() : release.build();
  }

  @Override
  public String toString() {
    return releaseServes ? release + " serves today's client" : "today's build serves " + release;
  }
}
