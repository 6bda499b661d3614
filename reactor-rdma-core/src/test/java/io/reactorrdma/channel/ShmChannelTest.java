package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.reactorrdma.fixtures.Fabric;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class ShmChannelTest extends ChannelContract {
  ShmChannelTest() {
    super(Fabric.shm());
  }

  @Test
  void aBindThatHasStartedCannotBeCancelled() {
    Mono.empty().toFuture().join(); // Reactor reads its list of services at its first use.
    for (Channel listener : List.of(new RdmaServerSocketChannel(), new DualServerSocketChannel())) {
      done(loops.register(closeLater(listener)));
      ChannelFuture binding =
          Fabric.on(
              listener.eventLoop(),
              () -> {
                ChannelFuture started = listener.bind(fabric.address(0));
                started.cancel(false);
                return started;
              });

      assertThat(done(binding).isActive()).isTrue();
    }
  }
}
