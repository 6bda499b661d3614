package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.verbs.shm.internal.queue.Damage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** On shared memory, a window gets most of its pages only once the peer has shown a need. */
class ShmWindowStepsTest extends WireFixture {
  private static final int FIRST = 16 * 1024;
  private static final int WHOLE = 128 * 1024;

  ShmWindowStepsTest() {
    super(Fabric.shm());
  }

  @Test
  void aWholeWindowCanBeWrittenBeforeAnyOfItIsRead() {
    byte[] bytes = randomBytes(WHOLE);
    ByteBuffer first = open(QUIET);
    on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));
    assertThat(first.getInt(24)).isEqualTo(FIRST);

    write(first, 0, Arrays.copyOf(bytes, FIRST), FIRST);
    ByteBuffer rest = nextControl();
    assertThat(rest.getLong(16)).isEqualTo(first.getLong(16) + FIRST);
    assertThat(rest.getInt(24)).isEqualTo(WHOLE - FIRST);
    write(rest, 0, Arrays.copyOfRange(bytes, FIRST, WHOLE), WHOLE - FIRST);
    assertThatNothingMoreComes();
    server.channel.config().setAutoRead(true);

    assertThat(server.awaitBytes(WHOLE)).isEqualTo(bytes);
    ByteBuffer whole = nextControl();
    assertThat(whole.getLong(16)).isEqualTo(first.getLong(16));
    assertThat(whole.getInt(24)).isEqualTo(WHOLE);
  }

  @Test
  void aPeerCannotClaimBytesOfThePartThatHasNoPages() {
    write(open(QUIET), 0, new byte[0], FIRST + 1);

    assertThat(server.awaitFailure()).hasMessageContaining("past the window");
  }

  @Test
  void theFirstPartServesAsTheWindowIfTheRestCannotHavePages() throws IOException {
    ByteBuffer first = open(QUIET);
    // To touch a page past a file's end is the same fault as to touch one for which there is no
    // room.
    try (FileChannel file =
        FileChannel.open(Damage.regionPath(first.getInt(28)), StandardOpenOption.WRITE)) {
      write(first, 0, new byte[] {1}, 1);
      server.takeBytes(1);
      file.truncate(file.size() - (WHOLE - FIRST));
    }

    write(first, 1, randomBytes(FIRST - 1), FIRST - 1);
    assertThat(server.takeBytes(FIRST - 1)).isEqualTo(randomBytes(FIRST - 1));
    assertThat(nextControl()).isEqualTo(first);
    write(first, 0, randomBytes(FIRST), FIRST);
    assertThat(server.takeBytes(FIRST)).isEqualTo(randomBytes(FIRST));
  }

  @Test
  void smallCallsStayInTheFirstPartAndABurstThenGetsTheRest() throws Exception {
    connect(listen(QUIET), QUIET);
    server.echo = true;
    exchange(1000);
    long before = Damage.usedKib();

    for (int i = 0; i < 300; i++) {
      exchange(1000);
    }
    assertThat(Damage.usedKib() - before).isLessThan(16);

    server.echo = false;
    on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));
    byte[] burst = randomBytes(WHOLE - FIRST);
    done(client.send(burst));
    assertThat(Damage.usedKib() - before).isGreaterThanOrEqualTo((WHOLE - FIRST) / 1024);
    server.channel.config().setAutoRead(true);
    assertThat(server.takeBytes(burst.length)).isEqualTo(burst);
  }

  private void exchange(int length) {
    client.send(randomBytes(length));
    assertThat(client.takeBytes(length)).isEqualTo(randomBytes(length));
  }

  @Test
  void anEndOfAConnectionThatWasUsedALittleTakesUnder48KibOfSharedMemory() throws Exception {
    InetSocketAddress listener = listen(QUIET);
    connect(listener, QUIET);
    long before = Damage.usedKib();

    for (int i = 0; i < 10; i++) {
      connect(listener, QUIET);
      assertThatBytesFlowBothWays();
    }

    assertThat((Damage.usedKib() - before) / 20).isBetween(16L, 48L);
  }
}
