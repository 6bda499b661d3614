package io.reactorrdma.spring.internal.server;

import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.spring.internal.lifecycle.ListenException;
import io.reactorrdma.spring.internal.lifecycle.Listener;
import java.time.Duration;
import org.springframework.boot.autoconfigure.context.LifecycleProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.ConfigurableEnvironment;
import reactor.netty.DisposableServer;

/** The RESP server. Thread-safe. */
final class RespListener extends Listener {
  private final RdmaServer server;
  private final Duration drainTimeout;

  /** Takes a server that is not bound yet. Its stop waits as long as Boot's shutdown phase does. */
  RespListener(RdmaServer server, ConfigurableEnvironment environment) {
    super("server", environment);
    this.server = server;
    this.drainTimeout =
        Binder.get(environment)
            .bindOrCreate("spring.lifecycle", LifecycleProperties.class)
            .getTimeoutPerShutdownPhase();
  }

  @Override
  protected DisposableServer bind() {
    DisposableServer bound;
    try {
      bound = server.bindNow();
    } catch (RuntimeException e) {
      throw new ListenException(RespServerProperties.PREFIX, server.configuration().settings(), e);
    }
    // The loops are daemons, so an application with no web server would otherwise end at once.
    spawn("reactor-rdma-server", false, () -> bound.onDispose().block());
    return bound;
  }

  @Override
  protected void drain(DisposableServer bound, Runnable done) {
    spawn(
        "reactor-rdma-shutdown",
        false,
        () -> {
          try {
            bound.disposeNow(drainTimeout);
          } finally {
            done.run();
          }
        });
  }
}
