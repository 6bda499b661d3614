package io.reactorrdma.spring.internal.server;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.spring.internal.listener.Listener;
import java.time.Duration;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.ConfigurableEnvironment;
import reactor.netty.DisposableServer;

/** The RESP server. Thread-safe. */
public final class RespListener extends Listener {
  private final RdmaServer server;
  private final Duration drainTimeout;

  /** Takes a server that is not bound yet. Its stop waits as long as Boot's shutdown phase does. */
  public RespListener(RdmaServer server, ConfigurableEnvironment environment) {
    super("server", environment);
    this.server = server;
    this.drainTimeout =
        requireNonNull(
            Binder.get(environment)
                .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
                .orElse(Duration.ofSeconds(30)));
  }

  @Override
  protected DisposableServer bind() {
    DisposableServer bound;
    try {
      bound = server.bindNow();
    } catch (RuntimeException e) {
      throw cannotListen(server.configuration().settings(), e);
    }
    // The loops are daemons, so an application with no web server would otherwise end at once.
    spawn("reactor-rdma-server", () -> bound.onDispose().block());
    return bound;
  }

  @Override
  protected void drain(DisposableServer bound, Runnable done) {
    spawn(
        "reactor-rdma-shutdown",
        () -> {
          try {
            bound.disposeNow(drainTimeout);
          } finally {
            done.run();
          }
        });
  }

  private static void spawn(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(false);
    thread.start();
  }
}
