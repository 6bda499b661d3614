package io.reactorrdma.spring;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.api.RespService;
import io.reactorrdma.client.resp.CallNotSentException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.core.env.Environment;
import reactor.core.publisher.Flux;

class DiscoveryTest {
  private static final String SERVICE = "reactor.rdma.client.discovery.service=desks";

  @RegisterExtension final Apps apps = new Apps();

  @RespService
  interface Desk {
    int port();
  }

  @RespController
  record DeskController(Environment environment) implements Desk {
    @Override
    public int port() {
      return environment.getRequiredProperty("local.rdma.server.port", Integer.class);
    }
  }

  static class Registry implements DiscoveryClient {
    final AtomicInteger failures = new AtomicInteger();

    /** Null while the registry is down. */
    volatile @Nullable List<ServiceInstance> instances = List.of();

    @Override
    public List<ServiceInstance> getInstances(String service) {
      List<ServiceInstance> now = instances;
      if (now == null) {
        throw new IllegalStateException("down for the time " + failures.incrementAndGet());
      }
      return service.equals("desks") ? now : List.of();
    }

    @Override
    public List<String> getServices() {
      return List.of("desks");
    }

    @Override
    public String description() {
      return "a test's";
    }
  }

  static class ReactiveRegistry implements ReactiveDiscoveryClient {
    @Override
    public Flux<ServiceInstance> getInstances(String service) {
      return Flux.just(instance(0, Map.of()));
    }

    @Override
    public Flux<String> getServices() {
      return Flux.just("desks");
    }

    @Override
    public String description() {
      return "a test's";
    }
  }

  private static ServiceInstance instance(int port, Map<String, String> metadata) {
    return new DefaultServiceInstance("id", "desks", "127.0.0.1", port, false, metadata);
  }

  private int serve() {
    return Apps.port(
        apps.plain(List.of(DeskController.class), "reactor.rdma.server.port=0"), "rdma.server");
  }

  @Test
  void callsFollowTheRegistryAndOutliveItsFailure() {
    int first = serve();
    int second = serve();
    var caller =
        apps.plain(List.of(Registry.class), SERVICE, "reactor.rdma.client.discovery.interval=10ms");
    Registry registry = caller.getBean(Registry.class);
    Desk desk = caller.getBean(RespClientProxyFactory.class).createClient(Desk.class);

    assertThatThrownBy(desk::port).isInstanceOf(CallNotSentException.class);

    registry.instances =
        List.of(
            instance(0, Map.of("resp-port", "http")),
            instance(0, Map.of("resp-port", "70000")),
            instance(0, Map.of("resp-port", "" + first)));
    await()
        .atMost(PATIENCE)
        .ignoreException(CallNotSentException.class)
        .until(() -> desk.port() == first);

    registry.instances = null;
    await().atMost(PATIENCE).until(() -> registry.failures.get() > 2);
    assertThat(desk.port()).isEqualTo(first);

    registry.instances = List.of(instance(second, Map.of()));
    await().atMost(PATIENCE).until(() -> desk.port() == second);
    assertThat(Flux.range(0, 20).map(i -> desk.port()).toIterable()).containsOnly(second);
  }

  @Test
  void aReactiveRegistryServesTooAndAPropertyMayGiveThePort() {
    int port = serve();
    var caller =
        apps.plain(
            List.of(Registry.class, ReactiveRegistry.class),
            SERVICE,
            "reactor.rdma.client.discovery.port=" + port);

    assertThat(caller.getBean(RespClientProxyFactory.class).createClient(Desk.class).port())
        .isEqualTo(port);
  }

  @Test
  void aClientThatCannotDiscoverFailsTheStart() {
    List<Class<?>> registry = List.of(Registry.class);
    assertThatThrownBy(() -> apps.plain(List.of(), SERVICE))
        .hasStackTraceContaining("There is no DiscoveryClient bean");
    assertThatThrownBy(
            () -> apps.plain(registry, SERVICE, "reactor.rdma.client.addresses=127.0.0.1:7000"))
        .hasStackTraceContaining("Remove one of the two");
    assertThatThrownBy(
            () -> apps.plain(registry, SERVICE, "reactor.rdma.client.discovery.interval=0"))
        .hasStackTraceContaining("at least 1 ms");
  }
}
