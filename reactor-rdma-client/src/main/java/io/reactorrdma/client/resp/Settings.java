package io.reactorrdma.client.resp;

import io.reactorrdma.resp.RespVersion;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** What {@link RespClient.Builder} collected. Immutable. */
record Settings(
    Mono<? extends Connection> connector,
    RespVersion version,
    String user,
    @Nullable String password,
    @Nullable String name,
    int database,
    Duration timeout,
    int maxPending,
    int maxBufferedMessages,
    Duration minBackoff,
    Duration maxBackoff) {
  Settings withConnector(Mono<? extends Connection> other) {
    return new Settings(
        other,
        version,
        user,
        password,
        name,
        database,
        timeout,
        maxPending,
        maxBufferedMessages,
        minBackoff,
        maxBackoff);
  }

  /** Leaves the password out. */
  @Override
  public String toString() {
    return "Settings for " + user;
  }
}
