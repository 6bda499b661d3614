package io.reactorrdma.spring.internal.lifecycle;

import io.netty.util.NetUtil;
import io.reactorrdma.channel.TransportKind;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import reactor.netty.DisposableServer;

/**
 * A listener that starts and stops with the application, as Boot's web server does. Thread-safe.
 */
public abstract class Listener implements SmartLifecycle {
  /** The phase of the web server's graceful shutdown, which starts after the web server has. */
  private static final int PHASE = SmartLifecycle.DEFAULT_PHASE - 1024;

  private static final long RETRY_MS = 2000;
  private static final Logger log = LoggerFactory.getLogger(Listener.class);

  private final String name;
  private final ConfigurableEnvironment environment;
  private volatile @Nullable DisposableServer bound;
  private volatile boolean needed = true;

  /** The name is the last part of the prefix of its properties. */
  protected Listener(String name, ConfigurableEnvironment environment) {
    this.name = name;
    this.environment = environment;
  }

  /** Binds, or returns null if there is nothing to serve. */
  protected abstract @Nullable DisposableServer bind();

  /** Stops accepting, lets what is in flight end, and then runs {@code done}, without waiting. */
  protected abstract void drain(DisposableServer server, Runnable done);

  /**
   * Tells whether to bind again if the listener closes by itself, as when its device is removed.
   */
  protected boolean listensAgain() {
    return false;
  }

  /** Returns the last part of the prefix of its properties. */
  public final String name() {
    return name;
  }

  /** Returns false once it has found nothing to serve, as in a test with a mock web server. */
  public final boolean isNeeded() {
    return needed;
  }

  /** Returns its address and transport, or nothing unless it is listening. */
  public final Optional<Map<String, Object>> details() {
    return Optional.ofNullable(bound)
        .filter(server -> server.channel().isActive())
        .map(
            server ->
                Map.of(
                    "address", address(server), "transport", TransportKind.of(server.channel())));
  }

  @Override
  public final synchronized void start() {
    DisposableServer server = bind();
    needed = server != null;
    if (server == null) {
      return;
    }
    bound = server;
    environment
        .getPropertySources()
        .addFirst(
            new MapPropertySource(
                "rdma." + name + ".port", Map.of("local.rdma." + name + ".port", server.port())));
    log.info(
        "reactor.rdma.{} listens at {} on {}",
        name,
        address(server),
        TransportKind.of(server.channel()));
    if (listensAgain()) {
      server.channel().closeFuture().addListener(closed -> startRebinder(server));
    }
  }

  private void startRebinder(DisposableServer closed) {
    if (closed.equals(bound) && !closed.channel().eventLoop().isShuttingDown()) {
      log.warn(
          "reactor.rdma.{} has lost its listener, and tries to listen again every {} ms",
          name,
          RETRY_MS);
      spawn("reactor-rdma-rebind", true, () -> rebind(closed));
    }
  }

  protected static void spawn(String name, boolean daemon, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(daemon);
    thread.start();
  }

  private synchronized void rebind(DisposableServer closed) {
    try {
      while (closed.equals(bound)) {
        wait(RETRY_MS);
        try {
          if (closed.equals(bound)) {
            start();
          }
        } catch (ListenException stillNone) {
          log.debug("reactor.rdma.{} cannot listen yet", name, stillNone);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static String address(DisposableServer server) {
    return NetUtil.toSocketAddressString(server.host(), server.port());
  }

  @Override
  public final void stop(Runnable done) {
    DisposableServer server;
    synchronized (this) {
      server = bound;
      bound = null;
      notifyAll();
    }
    if (server == null) {
      done.run();
    } else {
      drain(server, done);
    }
  }

  @Override
  public final void stop() {
    CompletableFuture<Void> stopped = new CompletableFuture<>();
    stop(() -> stopped.complete(null));
    stopped.join();
  }

  @Override
  public final boolean isRunning() {
    return bound != null;
  }

  @Override
  public final boolean isPauseable() {
    return false;
  }

  @Override
  public final int getPhase() {
    return PHASE;
  }
}
