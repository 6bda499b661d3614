package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.verbs.RegionSpec;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Lab
class DisniLargeTransfersTest extends LargeTransfersContract {
  DisniLargeTransfersTest() {
    super(Fabric.disni());
  }

  @Test
  @Tag("full")
  @Tag("guest")
  void aRegionThatIsTooLargeForSoftRoceIsRefusedWithAdviceAndCostsNothingElse() {
    connect();

    assertThatThrownBy(() -> server.register(RegionSpec.of(1025L << 20)).block(PATIENCE))
        .hasMessageContainingAll("Cannot pin 1074790400 bytes", "in parts of at most 1 GiB");

    assertThat(server.register(64).block(PATIENCE).size()).isEqualTo(64);
  }
}
