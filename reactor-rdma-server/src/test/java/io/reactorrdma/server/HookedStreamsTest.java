package io.reactorrdma.server;

import io.reactorrdma.testing.ReactorHooks;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The suites of connects, binds and streams, with each of Reactor's global hooks on. */
class HookedStreamsTest {
  @Nested
  @ReactorHooks.Each
  class ConnectAndBind extends ConnectAndBindOperatorsTest {}

  @Nested
  @ReactorHooks.Each
  @Tag("full")
  class Pool extends PoolTest {}

  @Nested
  @ReactorHooks.Each
  @Tag("full")
  class StreamEnds extends StreamEndsTest {}
}
