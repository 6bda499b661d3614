package fleet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** One instance of a service, and its place behind a load balancer. Thread-safe. */
final class Instance {
  private static final int MOST_CALLS = 64;
  private static final int PORT_ATTEMPTS = 100;

  /** Below the ports that Linux picks, so that nothing takes one while its instance is stopped. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(20_000, 30_000));

  final int httpPort = freePort();
  final int grpcPort = freePort();

  /** Empty while the instance is out of rotation. */
  private final Semaphore calls = new Semaphore(0, true);

  private volatile boolean inRotation;
  private volatile @Nullable ConfigurableApplicationContext context;

  private static int freePort() {
    for (int attempt = 1; ; attempt++) {
      try (ServerSocket socket = new ServerSocket(NEXT_PORT.getAndIncrement())) {
        return socket.getLocalPort();
      } catch (IOException taken) {
        if (attempt == PORT_ATTEMPTS) {
          throw new UncheckedIOException(taken);
        }
      }
    }
  }

  ConfigurableApplicationContext restart(List<String> common, boolean rdma) {
    stop();
    SpringApplication application = new SpringApplication(Service.class);
    application.setMainApplicationClass(Service.class);
    List<String> arguments = new ArrayList<>(common);
    arguments.addAll(
        List.of(
            "--server.port=" + httpPort,
            "--spring.grpc.server.port=" + grpcPort,
            "--reactor.rdma.enabled=" + rdma));
    ConfigurableApplicationContext started = application.run(arguments.toArray(String[]::new));
    context = started;
    calls.release(MOST_CALLS);
    inRotation = true;
    return started;
  }

  void stop() {
    ConfigurableApplicationContext running = context;
    if (running != null) {
      inRotation = false;
      calls.acquireUninterruptibly(MOST_CALLS);
      running.close();
      context = null;
    }
  }

  /** Returns whether a call may go here. If so, {@link #leave} follows. */
  boolean enter() {
    return inRotation && calls.tryAcquire();
  }

  void leave() {
    calls.release();
  }
}
