package io.reactorrdma.endpoint;

import io.reactorrdma.testing.ReactorHooks;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The publishers' suites, with each of Reactor's global hooks on. */
class HookedPublishersTest {
  @Nested
  @ReactorHooks.Each
  class GivingUp extends GivingUpTest {}

  @Nested
  @ReactorHooks.Each
  class CancelledReceives extends ShmCancelledReceivesTest {}

  @Nested
  @ReactorHooks.Each
  class Messages extends ShmMessagesTest {}

  @Nested
  @ReactorHooks.Each
  @Tag("full")
  class Resubscription extends ShmResubscriptionTest {}

  @Nested
  @ReactorHooks.Each
  @Tag("full")
  class Signalling extends ShmSignalsTest {}

  @Nested
  @ReactorHooks.Each
  @Tag("full")
  class Endpoint extends ShmEndpointTest {}

  @Nested
  @ReactorHooks.Each
  @Tag("full")
  class Specification extends PublishersTckTest {}
}
