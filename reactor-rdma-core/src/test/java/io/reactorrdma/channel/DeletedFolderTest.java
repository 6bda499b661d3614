package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.netty.channel.Channel;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.testing.Child;
import io.reactorrdma.verbs.internal.VerbsProvider;
import io.reactorrdma.verbs.shm.Neighbours;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

/** The shm folder is emptied under a running server, as systemd does at a logout. */
class DeletedFolderTest extends ChannelFixture {
  private static final String PROPERTY = "reactor.rdma.shm.dir";
  private static final RdmaSettings SMALL = QUIET.withWindowMemory(8192);

  @TempDir Path folder;

  private final String usualFolder = System.getProperty(PROPERTY);
  private final InetSocketAddress address = fabric.address(7000);
  private final Logger logger = (Logger) LoggerFactory.getLogger("io.reactorrdma");
  private final List<String> logged = new CopyOnWriteArrayList<>();
  private final AppenderBase<ILoggingEvent> appender =
      new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
          logged.add(event.getLevel() + " " + event.getFormattedMessage());
        }
      };

  DeletedFolderTest() {
    super(Fabric.shm());
    echoes = true;
  }

  @BeforeEach
  void useAFolderOfOurOwn() {
    System.setProperty(PROPERTY, folder.toString());
    appender.start();
    logger.addAppender(appender);
  }

  @AfterEach
  void restore() {
    logger.detachAppender(appender);
    System.clearProperty(PROPERTY);
    if (usualFolder != null) {
      System.setProperty(PROPERTY, usualFolder);
    }
  }

  private VerbsProvider newProcess() {
    VerbsProvider provider = Neighbours.create();
    fabric.closeLater(
        () -> {
          await()
              .pollInterval(Duration.ofMillis(5))
              .atMost(PATIENCE)
              .until(() -> provider.tracker().snapshot().isEmpty());
          assertThat(provider.stop()).succeedsWithin(PATIENCE);
        });
    return provider;
  }

  private String remove(String glob) {
    try (Child shell = Child.start("bash", "-c", "rm -r \"$0\"/" + glob, folder.toString())) {
      return shell.awaitSuccess();
    }
  }

  private String awaitLog(String text) {
    return await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(PATIENCE)
        .until(
            () -> logged.stream().filter(line -> line.contains(text)).findFirst().orElse(""),
            line -> !line.isEmpty());
  }

  private Side connectAndEcho(VerbsProvider process) {
    connect(address, SMALL.withProvider(process));
    assertThatItIsEchoed(client);
    return client;
  }

  private static void assertThatItIsEchoed(Side side) {
    side.send(new byte[20_000]);
    assertThat(side.takeBytes(20_000)).hasSize(20_000);
  }

  @ParameterizedTest(name = "{0} with a shared pool of {1}")
  @CsvSource({"*, 0", "*, 65536", "*/*@*, 0", "*/process-*, 65536"})
  void theServerWarnsAndCanBeReachedAgainAndOpenConnectionsGoOn(String deleted, int sharedPool) {
    VerbsProvider serving = newProcess();
    VerbsProvider earlier = newProcess();
    VerbsProvider later = newProcess();
    listen(address, SMALL.withProvider(serving).withSharedPool(sharedPool));
    Side old = connectAndEcho(earlier);

    // With its control thread held up, the server cannot make files while rm is at work.
    Fabric.on(serving.control(), () -> remove(deleted));

    assertThat(awaitLog(deleted.contains("process") ? "made again" : "listens again"))
        .contains("WARN", "was deleted");
    Fabric.on(serving.control(), () -> "the check that logged has ended");
    connectAndEcho(later);
    assertThatItIsEchoed(old);
  }

  @Test
  void aServerWhosePortWasTakenMeanwhileStopsAndLeavesTheOtherAlone() {
    VerbsProvider first = newProcess();
    VerbsProvider second = newProcess();
    VerbsProvider dialling = newProcess();
    Channel listener = listen(address, SMALL.withProvider(first));

    Fabric.on(
        first.control(),
        () -> {
          remove("*");
          return listen(address, SMALL.withProvider(second));
        });

    awaitLog("another listener has taken the port");
    done(listener.closeFuture());
    connectAndEcho(dialling);
    assertThat(second.tracker().snapshot()).containsEntry(ResourceTracker.Kind.QUEUE_PAIR, 1);
    assertThat(logged)
        .filteredOn(line -> line.startsWith("WARN"))
        .allMatch(
            line ->
                line.contains("another listener has taken the port")
                    || line.contains("made again"));
  }
}
