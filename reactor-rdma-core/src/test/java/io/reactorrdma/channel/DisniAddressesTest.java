package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.take;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.util.NetUtil;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Guest;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each kind of address is bound and dialled on TCP and then on RDMA, with the same outcome. */
@ChangesGuest
class DisniAddressesTest extends ChannelFixture {
  private static final String REFUSED = "refused";

  DisniAddressesTest() {
    super(Fabric.disni());
  }

  @BeforeAll
  static void addAddresses() {
    Guest.run("ip addr add 192.0.2.77/24 dev lab0 && ip addr add fe80::77/64 dev lab0 nodad");
  }

  @AfterAll
  static void removeAddresses() {
    Guest.run("ip addr del 192.0.2.77/24 dev lab0 && ip addr del fe80::77/64 dev lab0");
  }

  @ParameterizedTest(name = "bind {0}, dial {1} from {2}")
  @CsvSource({
    "192.0.2.1, 192.0.2.1, , true",
    "192.0.2.77, 192.0.2.77, 192.0.2.1, true",
    "2001:db8::1, 2001:db8::1, , true",
    "::ffff:192.0.2.1, ::ffff:192.0.2.1, , true",
    "fe80::77%lab0, fe80::77%lab0, , true",
    "0.0.0.0, 192.0.2.77, , true",
    "0.0.0.0, 2001:db8::1, , true",
    "0.0.0.0, fe80::77%lab0, , true",
    "::, 192.0.2.1, , true",
    "::, 2001:db8::1, , true",
    "::, 192.0.2.1, ::, true",
    "::, 2001:db8::1, 0.0.0.0, true",
    "192.0.2.1, 192.0.2.77, , false",
    "192.0.2.1, 2001:db8::1, , false"
  })
  void rdmaDoesAsTcpDoes(String bind, String dial, String source, boolean connects) {
    String tcp =
        outcome(EpollServerSocketChannel.class, EpollSocketChannel.class, bind, dial, source);

    assertThat(outcome(RdmaServerSocketChannel.class, RdmaSocketChannel.class, bind, dial, source))
        .isEqualTo(tcp);
    assertThat(!tcp.equals(REFUSED)).isEqualTo(connects);
  }

  private String outcome(
      Class<? extends ServerChannel> listenerType,
      Class<? extends Channel> clientType,
      String bind,
      String dial,
      String source) {
    Channel listener =
        done(
            new ServerBootstrap()
                .group(loops)
                .channel(listenerType)
                .childHandler(
                    new ChannelInitializer<>() {
                      @Override
                      protected void initChannel(Channel channel) {
                        Side side = new Side();
                        closeLater(channel).pipeline().addLast(side);
                        side.active.thenRun(() -> accepted.add(side));
                      }
                    })
                .bind(bind, 0));
    int port = ((InetSocketAddress) closeLater(listener).localAddress()).getPort();
    client = new Side();
    ChannelFuture connected =
        new Bootstrap()
            .group(loops)
            .channel(clientType)
            .handler(client)
            .connect(
                new InetSocketAddress(dial, port),
                source == null ? null : new InetSocketAddress(source, 0));
    closeLater(connected.channel());
    if (!connected.awaitUninterruptibly().isSuccess()) {
      assertThat(connected.cause())
          .isInstanceOf(ConnectException.class)
          .hasMessageContaining("refused");
      return REFUSED;
    }
    server = take(accepted);
    assertThatBytesFlowBothWays();
    assertThat(server.channel.remoteAddress()).isEqualTo(client.channel.localAddress());
    return Stream.of(client.channel.remoteAddress(), server.channel.localAddress())
        .map(address -> NetUtil.toAddressString(((InetSocketAddress) address).getAddress()))
        .toList()
        .toString();
  }
}
