package io.reactorrdma.client.resp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import org.junit.jupiter.api.Test;

class CausesTest {
  @Test
  void aCauseIsNamedByItsMessageOrElseByItsClass() {
    assertThat(new ConnectionLostException(new IOException("Broken pipe")))
        .hasMessageEndingWith("may not have run: Broken pipe");
    assertThat(new ConnectionLostException(new ClosedChannelException()))
        .hasMessageEndingWith("may not have run: java.nio.channels.ClosedChannelException");
  }
}
