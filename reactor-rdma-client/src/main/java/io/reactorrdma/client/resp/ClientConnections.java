package io.reactorrdma.client.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.Channel;
import io.reactorrdma.client.resp.internal.Addresses;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.client.resp.internal.Pushes;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.resp.RespValue;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The connections of one {@link RespClient}, and which of them a command takes. Thread-safe. */
final class ClientConnections {
  final Pushes pushes;
  final DedicatedConnections dedicated;
  final Subscriptions subscriptions;
  final Balancer balancer;

  private final Addresses addresses;
  private final SharedConnection shared;

  ClientConnections(Settings settings, Addresses addresses) {
    this.addresses = addresses;
    pushes = new Pushes(settings.maxBufferedMessages());
    Home home = new Home(settings, addresses);
    shared = new SharedConnection(settings, home, pushes);
    dedicated = new DedicatedConnections(settings, home);
    subscriptions = new Subscriptions(settings, home);
    balancer =
        new Balancer(
            settings,
            addresses,
            pushes,
            shared,
            words ->
                Mono.defer(
                    () ->
                        call(
                            Commands.nameIfShareable(new String(words[0], UTF_8), words),
                            words,
                            null)));
  }

  Mono<RespValue> call(String name, byte[][] words, @Nullable CallBuffers buffers) {
    return Commands.waitsForData(name, words)
        ? Loan.of(dedicated, loan -> loan.call(name, words, buffers))
        : shared.call(words, buffers);
  }

  /** Returns a channel that carries commands, if one is open. */
  Optional<Channel> anyChannel() {
    return shared.channel().or(dedicated::anyChannel).or(balancer::anyChannel);
  }

  void dispose() {
    shared.dispose();
    balancer.dispose();
    dedicated.dispose();
    subscriptions.dispose();
    pushes.dispose();
    addresses.closeAll();
  }

  boolean isDisposed() {
    return shared.isDisposed();
  }
}
