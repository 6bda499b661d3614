package io.reactorrdma.spring;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaResources;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import reactor.core.Disposable;

/** Starts Boot applications on loopback, and closes them when the test ends. */
public final class Apps implements BeforeEachCallback, AfterEachCallback {
  private final Deque<AutoCloseable> toClose = new ArrayDeque<>();

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Everything {}

  /** Starts an application with no web server, and no auto-configuration but the starter's. */
  public ConfigurableApplicationContext plain(List<Class<?>> beans, String... properties) {
    return start(WebApplicationType.NONE, Starter.class, beans, properties);
  }

  public ConfigurableApplicationContext full(List<Class<?>> beans, String... properties) {
    return start(WebApplicationType.NONE, Everything.class, beans, properties);
  }

  public ConfigurableApplicationContext web(List<Class<?>> beans, String... properties) {
    return start(WebApplicationType.REACTIVE, Everything.class, beans, properties);
  }

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({RdmaAutoConfiguration.class, SslAutoConfiguration.class})
  static class Starter {}

  private ConfigurableApplicationContext start(
      WebApplicationType type, Class<?> main, List<Class<?>> beans, String... properties) {
    return closeLater(
        new SpringApplicationBuilder(main)
            .sources(beans.toArray(Class<?>[]::new))
            .web(type)
            .registerShutdownHook(false)
            .properties(
                "spring.main.banner-mode=off",
                // With none, a loop can end before it closes its sockets, and the stop waits for
                // ever.
                "spring.reactor.netty.shutdown-quiet-period=50ms",
                "server.address=127.0.0.1",
                "server.port=0")
            .properties(properties)
            .run());
  }

  public static int port(ConfigurableApplicationContext app, String listener) {
    return app.getEnvironment().getRequiredProperty("local." + listener + ".port", Integer.class);
  }

  public RespClient client(ConfigurableApplicationContext app) {
    RespClient client =
        RespClient.builder(RdmaClient.create().port(port(app, "rdma.server"))).build();
    closeLater((AutoCloseable) client::dispose);
    return client;
  }

  public <T extends AutoCloseable> T closeLater(T resource) {
    toClose.push(resource);
    return resource;
  }

  /**
   * Keeps the library's threads for the whole run. Otherwise each test's last context would wait in
   * vain for the test's own servers and clients to close.
   */
  @Override
  public void beforeEach(ExtensionContext context) {
    Disposable unusedUntilExit = RdmaResources.retain();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    while (!toClose.isEmpty()) {
      toClose.pop().close();
    }
  }
}
