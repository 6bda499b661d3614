package io.reactorrdma.examples.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

@Lab
@Tag("full")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class FatJarOnRdmaTest extends FatJarSuite {
  FatJarOnRdmaTest() {
    super(Machine.labAddress(), TransportKind.RDMA);
  }

  @Override
  AutoCloseable startStore(String host, int port, String password) {
    Child valkey =
        Child.start(
            Machine.valkey("valkey-server"),
            "--port",
            "0",
            "--rdma-bind",
            host,
            "--rdma-port",
            "" + port,
            "--requirepass",
            password,
            "--save",
            "");
    valkey.awaitLine("Ready to accept connections rdma");
    assertThat(valkey.output()).doesNotContain("connections tcp");
    return valkey;
  }
}
