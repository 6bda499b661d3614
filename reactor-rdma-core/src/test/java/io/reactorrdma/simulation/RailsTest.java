package io.reactorrdma.simulation;

import static io.reactorrdma.simulation.Cabling.Layout.ONE_SUBNET;
import static io.reactorrdma.simulation.Cabling.Layout.ROUTED_RAILS;
import static io.reactorrdma.simulation.Cabling.Layout.SUBNET_FOR_EACH_RAIL;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.util.ResourceLeakDetector;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.bulk.Pair;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.ResourceTracker.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One stream on several cards, in simulated time, so that rates are exact. */
class RailsTest {
  private static final int BLOCK = 256;
  private static final int STEP_MS = 10;

  private final ResourceLeakDetector.Level usualLevel = ResourceLeakDetector.getLevel();
  private final End client = new End();
  private final End server = new End();
  private TwoHosts hosts;

  /** Checks what it reads, and while it is told to, writes four blocks at a time. */
  private final class End extends ChannelInboundHandlerAdapter {
    Channel channel;
    boolean sending;
    long limit = Long.MAX_VALUE;
    long sent;
    long received;

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
      channel = context.channel();
      channel.config().setWriteBufferWaterMark(new WriteBufferWaterMark(8 * BLOCK, 16 * BLOCK));
    }

    void send(boolean on) {
      sending = on;
      channel.eventLoop().execute(this::fill);
    }

    private void fill() {
      while (sending && sent < limit && channel.isWritable()) {
        ByteBuf buffer = channel.alloc().directBuffer(4 * BLOCK);
        for (int i = 0; i < 4 * BLOCK; i++) {
          buffer.writeByte((int) (sent++ % 251));
        }
        channel.writeAndFlush(buffer);
      }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      channel.eventLoop().execute(this::fill);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ByteBuf buffer = (ByteBuf) message;
      while (buffer.isReadable()) {
        hosts.world.check(buffer.readUnsignedByte() == received++ % 251, "a byte is wrong");
      }
      buffer.release();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      hosts.world.found(new AssertionError("a channel failed", cause));
    }
  }

  @BeforeEach
  void sampleLeaks() {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.SIMPLE);
  }

  @AfterEach
  void everythingArrivesAndNothingIsLeft() {
    try {
      client.sending = false;
      server.sending = false;
      hosts.run(5000, 100);
      assertThat(List.of(server.received, client.received))
          .containsExactly(client.sent, server.sent);
      hosts.close();
      hosts.checkForLeaks();
    } finally {
      ResourceLeakDetector.setLevel(usualLevel);
    }
  }

  /** Each link takes 40 ms for a block. */
  private void cable(Cabling.Layout layout, int clientCards, int serverCards) {
    Cabling cabling;
    long seed = 0;
    do {
      cabling = new Cabling(new World(seed++), layout, clientCards, serverCards, 256);
    } while (cabling.fabric.capabilities().runsOverTcp());
    hosts = new TwoHosts(cabling);
    cabling.client.nics.forEach(nic -> nic.nsPerBlock = 40_000_000);
    cabling.server.nics.forEach(nic -> nic.nsPerBlock = 40_000_000);
  }

  private void connect() {
    hosts.listen(true);
    assertThat(hosts.connect(client, server).isSuccess()).isTrue();
  }

  private Cabling.Nic card(int index) {
    return hosts.cabling.client.nics.get(index);
  }

  /** Returns the blocks that arrive in a second, after this many seconds. */
  private double rateAfter(int seconds) {
    hosts.run(1000L * seconds, STEP_MS);
    long before = server.received + client.received;
    hosts.run(4000, STEP_MS);
    return (server.received + client.received - before) / 4.0 / BLOCK;
  }

  private List<Integer> cardsThatSent() {
    return IntStream.range(0, hosts.cabling.client.nics.size())
        .filter(index -> card(index).total(Count.BYTES_SENT) > 0)
        .boxed()
        .toList();
  }

  @ParameterizedTest(name = "{0} ms for a block")
  @ValueSource(strings = {"40", "40 40", "40 40 40 40", "20 60", "60 20", "20 40 80", "10 400"})
  void aStreamGetsTheSumOfTheRatesWithNoCopy(String times) {
    long[] ms = Arrays.stream(times.split(" ", -1)).mapToLong(Long::parseLong).toArray();
    cable(SUBNET_FOR_EACH_RAIL, ms.length, ms.length);
    IntStream.range(0, ms.length).forEach(i -> card(i).nsPerBlock = ms[i] * 1_000_000);
    connect();
    client.send(true);
    hosts.run(4000, STEP_MS);
    var counters = hosts.cabling.fabric.tracker().counters();
    long copiedIn = counters.total(Count.BYTES_COPIED_IN);
    long copiedOut = counters.total(Count.BYTES_COPIED_OUT);
    long received = server.received;

    double sum = Arrays.stream(ms).mapToDouble(each -> 1000.0 / each).sum();
    assertThat(rateAfter(0)).isBetween(0.9 * sum, 1.1 * sum);
    assertThat(counters.total(Count.BYTES_COPIED_IN)).isEqualTo(copiedIn);
    // A chunk that is new to a card is copied from while it is being registered.
    assertThat(counters.total(Count.BYTES_COPIED_OUT) - copiedOut)
        .isLessThan((server.received - received) / 10);
  }

  @Test
  void aLinkThatWasTooSlowToUseIsUsedOnceItIsQuick() {
    cable(SUBNET_FOR_EACH_RAIL, 2, 2);
    card(1).nsPerBlock = 800_000_000;
    connect();
    client.send(true);
    assertThat(rateAfter(4)).isBetween(0.85 * 25, 1.1 * 25);

    card(1).nsPerBlock = card(0).nsPerBlock;

    assertThat(rateAfter(20)).isGreaterThan(0.9 * 50);
  }

  @Test
  void aServerThatSendsGainsToo() {
    cable(SUBNET_FOR_EACH_RAIL, 3, 3);
    connect();
    server.send(true);

    assertThat(rateAfter(4)).isGreaterThan(0.9 * 75);
  }

  @Test
  void routedCardsFindTheirOwnRailsWhileTheStreamFlows() {
    cable(ROUTED_RAILS, 4, 4);
    connect();
    client.send(true);

    assertThat(rateAfter(1)).isGreaterThan(0.9 * 25);
    assertThat(rateAfter(30)).isGreaterThan(0.9 * 100);
  }

  @ParameterizedTest
  @CsvSource({"4, 4, 4", "4, 1, 4", "2, 3, 3"})
  void inOneSubnetEveryCardGetsARailAndNoMoreAreOpened(int own, int theirs, int rails) {
    cable(ONE_SUBNET, own, theirs);
    connect();
    client.send(true);
    hosts.run(8000, STEP_MS);

    assertThat(hosts.open(Kind.QUEUE_PAIR)).isEqualTo(2 * (1 + rails));
    assertThat(cardsThatSent()).hasSize(own);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut", "removed here", "removed there"})
  void aFailedCardCostsItsShareAndIsUsedAgainWhenItReturns(String how) {
    cable(SUBNET_FOR_EACH_RAIL, 3, 3);
    connect();
    client.send(true);
    hosts.run(4000, STEP_MS);
    Cabling.Nic victim = how.endsWith("there") ? hosts.cabling.server.nics.get(2) : card(2);

    if (how.equals("cut")) {
      victim.cut = true;
    } else {
      victim.remove();
    }
    assertThat(rateAfter(2)).isBetween(0.9 * 50, 1.1 * 50);
    assertThat(victim.total(Count.FAILURES)).isEqualTo(1);
    assertThat(card(1).total(Count.FAILURES)).isZero();

    victim.restore();
    assertThat(rateAfter(14)).isGreaterThan(0.9 * 75);
  }

  @Test
  void railsCloseWhenIdleAndOpenAgainOnWork() {
    cable(SUBNET_FOR_EACH_RAIL, 2, 2);
    connect();
    assertThat(hosts.open(Kind.QUEUE_PAIR)).isEqualTo(2);
    client.send(true);
    hosts.run(4000, STEP_MS);
    assertThat(hosts.open(Kind.QUEUE_PAIR)).isEqualTo(6);

    client.send(false);
    hosts.run(35_000, 100);
    assertThat(hosts.open(Kind.QUEUE_PAIR)).isEqualTo(2);
    assertThat(hosts.open(Kind.DOMAIN)).as("no pool is left").isEqualTo(2);
    assertThat(card(1).total(Count.FAILURES)).isZero();

    client.send(true);
    assertThat(rateAfter(4)).isGreaterThan(0.9 * 50);
  }

  @Test
  void aReaderThatStopsBoundsWhatIsSentThoughRailsComeAndGo() {
    cable(SUBNET_FOR_EACH_RAIL, 2, 2);
    connect();
    client.send(true);
    hosts.run(4000, STEP_MS);
    server.channel.config().setAutoRead(false);
    hosts.run(8000, 100);
    long sent = client.sent;

    for (int i = 0; i < 4; i++) {
      card(1).remove();
      hosts.run(1000, 100);
      card(1).restore();
      hosts.run(20_000, 100);
    }

    assertThat(client.sent).isEqualTo(sent);
    server.channel.config().setAutoRead(true);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"^client1 | all | 0 2", "client0,client1 | all | 0 1", "all | ^server2 | 0 1"})
  void theSettingOfEitherEndLeavesCardsOut(String own, String theirs, String used) {
    cable(SUBNET_FOR_EACH_RAIL, 3, 3);
    hosts.clientSettings = hosts.clientSettings.withCards(own);
    hosts.serverSettings = hosts.serverSettings.withCards(theirs);
    connect();
    client.send(true);
    hosts.run(4000, STEP_MS);

    assertThat(cardsThatSent()).map(String::valueOf).containsExactly(used.split(" ", -1));
  }

  @Test
  void aConnectionTakesAnotherCardInPlaceOfOneThatIsLeftOut() {
    cable(ONE_SUBNET, 2, 1);
    hosts.clientSettings = hosts.clientSettings.withCards("^client0");
    connect();

    assertThat(cardsThatSent()).containsExactly(1);
  }

  @Test
  void aConnectionThatOnlyALeftOutCardCouldCarryIsRefused() {
    cable(SUBNET_FOR_EACH_RAIL, 2, 2);
    hosts.clientSettings = hosts.clientSettings.withCards("client1");
    hosts.listen(true);

    assertThat(hosts.connect(client, server).cause())
        .hasMessage(
            "The address is reached through client0, which the setting cards=client1 leaves out");
  }

  @Test
  void aListenerAtOneAddressOffersNoOtherCard() {
    cable(SUBNET_FOR_EACH_RAIL, 2, 2);
    hosts.listen(false);
    hosts.connect(client, server);
    client.send(true);
    hosts.run(4000, STEP_MS);

    assertThat(cardsThatSent()).containsExactly(0);
  }

  @Test
  void connectionsInModeAutoSpreadOverTheCardsThoughAllDialOneAddress() {
    cable(SUBNET_FOR_EACH_RAIL, 3, 3);
    hosts.mode = TransportMode.AUTO;
    hosts.listen(false);

    for (int i = 0; i < 3; i++) {
      hosts.move(hosts.connect(new End(), new End()).channel());
      hosts.run(200, STEP_MS);
    }

    assertThat(hosts.cabling.client.nics)
        .map(nic -> nic.total(Count.CONNECTIONS_OPENED))
        .containsExactly(1L, 1L, 1L);
  }

  @Test
  void aStreamInModeAutoUsesEveryCardAndComesBackOnTheOthersWhenItsOwnFails() {
    cable(SUBNET_FOR_EACH_RAIL, 3, 3);
    hosts.mode = TransportMode.AUTO;
    connect();
    hosts.move(client.channel);
    hosts.run(200, STEP_MS);
    Cabling.Nic own = card(cardsThatSent().get(0));
    client.send(true);
    assertThat(rateAfter(4)).isBetween(0.9 * 75, 1.1 * 75);

    client.limit = client.sent + 1000 * BLOCK; // The simulated socket takes no time.
    own.remove();
    hosts.run(500, STEP_MS);
    assertThat(((RdmaSocketChannel) client.channel).provider()).isSameAs(hosts.cabling.client);
    for (int i = 0; i < 100 && server.received < client.limit; i++) {
      hosts.run(200, STEP_MS);
    }
    assertThat(server.received).isEqualTo(client.sent);
    client.limit = Long.MAX_VALUE;
    client.send(true);

    assertThat(rateAfter(4)).isBetween(0.9 * 50, 1.1 * 50);
  }

  @Test
  void aSurveyTellsWhichPairsWork() {
    cable(SUBNET_FOR_EACH_RAIL, 3, 3);
    card(1).cut = true;
    connect();

    CompletableFuture<List<Pair>> pairs = BulkLane.survey(client.channel);
    hosts.run(11_000, 500);

    assertThat(pairs.getNow(List.of()))
        .map(
            pair ->
                pair.card() + " " + pair.remote().getHostAddress() + " " + (pair.failure() == null))
        .containsExactly(
            "client0 10.0.0.2 true", "client1 10.0.1.2 false", "client2 10.0.2.2 true");
  }
}
