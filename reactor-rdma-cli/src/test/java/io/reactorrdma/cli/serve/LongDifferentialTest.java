package io.reactorrdma.cli.serve;

import org.junit.jupiter.api.Tag;

@Tag("full")
class LongDifferentialTest extends DifferentialTest {
  @Override
  int seeds() {
    return Integer.getInteger("differential.seeds", 20);
  }
}
