package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.verbs.shm.internal.queue.Damage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What shm does on a host that is short of space, or has other users. The guest is that host. */
@Lab
class ShmHostLabTest extends ChannelFixture {
  private static final String AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups ";

  ShmHostLabTest() {
    super(Fabric.shm());
  }

  private static void resizeTheGuestsShm(String size) {
    Guest.run("[ -e /run/job/start ] && mount -o remount,size=" + size + " /dev/shm");
  }

  @Test
  void aFullDevShmRefusesNewConnectionsWithTheFixAndSparesTheOthers() {
    InetSocketAddress address = listen(QUIET);
    connect(address, QUIET);
    server.echo = true;
    long usedKib = Long.parseLong(Guest.run("df -k --output=used /dev/shm | tail -1").strip());
    fabric.closeLater(() -> resizeTheGuestsShm("50%"));

    // The sizes make each file of each end, in turn, the one that does not fit.
    List<String> refusals = new ArrayList<>();
    for (int spareKib : new int[] {0, 16, 32, 40, 52, 68}) {
      resizeTheGuestsShm((usedKib + spareKib) + "k");
      refusals.add("" + dial(address, QUIET, new Side()).awaitUninterruptibly().cause());
    }

    assertThat(refusals).allMatch(text -> text.contains("Cannot allocate"), "names the cause");
    assertThat(refusals.get(0)).contains("No space left on device", "--shm-size");
    assertThat(refusals.get(5)).contains("rejected by", "No space left on device", "--shm-size");

    // With no pages for the rest of its windows, an open connection goes on in their first parts.
    Guest.run("head -c 4M /dev/zero >/dev/shm/ballast; df --output=avail /dev/shm | grep -w 0");
    fabric.closeLater(() -> Guest.run("rm /dev/shm/ballast"));
    client.send(randomBytes(600_000));
    assertThat(client.awaitBytes(600_000)).isEqualTo(randomBytes(600_000));

    resizeTheGuestsShm("50%");
    connect(address, QUIET);
    assertThatBytesFlowBothWays();
  }

  @Test
  void anotherUserCanNeitherConnectNorListNorReadNorWrite() throws IOException {
    InetSocketAddress address = listen(QUIET);
    connect(address, QUIET);
    String root = Damage.root().toString();
    String region = Guest.run("ls " + root + "/process-*/region-* | head -1").strip();
    List<String> attempts =
        List.of(
            "perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0); connect(S, sockaddr_un($ARGV[0])) or die $!' "
                + Guest.run("ls " + root + "/*-" + address.getPort() + "@127.0.0.1").strip(),
            "ls " + root,
            "head -c 1 " + region,
            "touch " + region);

    for (String attempt : attempts) {
      Guest.run(attempt);
      assertThat(Guest.run("! LC_ALL=C " + AS_NOBODY + attempt)).contains("Permission denied");
    }
    assertThatBytesFlowBothWays();
  }

  @Test
  void aFolderThatAnotherUserOwnsOrMayEnterIsNotUsed() throws IOException {
    String root = Damage.root().toString();
    for (String change : List.of("chown 65534 ", "chmod 755 ")) {
      Guest.run(change + root);
      try {
        assertThat(fabric.provider.unavailabilityCause())
            .hasMessageContaining("is not a folder of this user's with mode 700");
      } finally {
        Guest.run("chown 0 " + root + " && chmod 700 " + root);
      }
    }
  }
}
