package io.reactorrdma.verbs.shm;

import static io.reactorrdma.fixtures.RawEnd.SPEC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.VerbsContract;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import io.reactorrdma.verbs.shm.internal.queue.Damage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The contract, and the rules that hardware enforces but Soft-RoCE lets pass. */
class ShmVerbsTest extends VerbsContract {
  ShmVerbsTest() {
    super(Fabric.shm());
  }

  private void probe(boolean signalled) {
    client.send(batch -> batch.addSend(1, Opcode.WRITE, signalled));
  }

  @Test
  void onlyAPolledSignalledCompletionFreesSendSlots() {
    connect(RawEnd.spec(2, 2, 6, 7, 0));
    probe(false);
    assertThat(client.poll()).isFalse();
    probe(true);
    assertThatThrownBy(() -> probe(false)).hasMessageContaining("full");

    client.next();

    probe(false);
    probe(false);
    assertThatThrownBy(() -> probe(true)).hasMessageContaining("full");
  }

  @Test
  void workThatCouldOvertakeAReadOnACardNeedsAFenceUntilTheReadIsPolled() {
    connect(SPEC);
    client.send(batch -> batch.addSend(1, Opcode.READ, false));
    client.send(batch -> batch.addSend(2, Opcode.READ, true));

    assertThatThrownBy(() -> probe(false)).hasMessageContaining("WRITE with no fence");
    client.send(batch -> batch.addSend(3, Opcode.WRITE, true).fenced = true);

    assertThat(client.next().id()).isEqualTo(2);
    probe(false);
  }

  @Test
  void aListenerLooksForItsSocketOftenEnoughToBeBackWithinTenSeconds() {
    assertThat(((ShmProvider) RdmaProvider.shm()).listenerChecks).isLessThan(Duration.ofSeconds(5));
  }

  @Test
  void theReceiveQueueHoldsExactlyItsDepth() {
    connect(RawEnd.spec(2, 2, 6, 7, 0));
    Region buffer = server.region(1, Access.LOCAL_WRITE);
    server.receive(1, buffer, 0, 1);
    server.receive(2, buffer, 0, 1);

    assertThatThrownBy(() -> server.receive(3, buffer, 0, 1)).hasMessageContaining("full");
  }

  @Test
  void aCompletionQueueThatIsNotPolledOverruns() {
    connect(SPEC, 2);
    for (int i = 0; i < 3; i++) {
      probe(true);
    }

    assertThatThrownBy(client::poll).hasMessageContaining("overran");
  }

  @Test
  void aQueuePairThatHasBeenQuietIsStillHeard() {
    connect(SPEC);
    Region buffer = server.region(1, Access.LOCAL_WRITE);
    for (int id = 0; id < 3; id++) {
      server.receive(id, buffer, 0, 1);
      sendEmpty(id, false);
      assertThat(server.next().id()).isEqualTo(id);
      server.onLoop(
          () -> {
            for (int i = 0; i < 10_000; i++) {
              server.queue.poll((ignored, status, arrival, length, immediate, number) -> {});
            }
          });
    }
  }

  @Test
  void aSendFailsIfNeitherItsReceiveNorTheKeyToInvalidateCanBeMapped() throws IOException {
    connect(SPEC);
    Region buffer = server.region(1, Access.LOCAL_WRITE);
    Region message = client.region(1);
    server.receive(1, buffer, 0, 1);
    Files.delete(Damage.regionPath(buffer.remoteKey()));

    client.send(
        batch ->
            batch
                .addSend(2, Opcode.SEND_WITH_INVALIDATE, true)
                .local(message, 0, 1)
                .immediate(~buffer.remoteKey()));

    assertThat(client.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
  }

  @Test
  void filesAreTheOwnersAloneAndGoWithTheirConnection() throws IOException {
    connect(SPEC);
    server.region(64);
    ShmFolder folder =
        Fabric.on(fabric.provider.control(), ((ShmProvider) RdmaProvider.shm())::folder);
    Path own = folder.queueFile(folder.name(), 0).getParent();

    assertThat(Files.getPosixFilePermissions(folder.root()))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    assertThat(folder.root()).hasFileName("reactor-rdma-" + Files.getAttribute(own, "unix:uid"));
    assertThat(mappedFiles(own)).hasSize(3);
    for (Path file : mappedFiles(own)) {
      assertThat(Files.getPosixFilePermissions(file))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    client.close();
    server.close();
    assertThat(mappedFiles(own)).isEmpty();
    assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(own.toString());
  }

  private static List<Path> mappedFiles(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}
