package io.reactorrdma.spring.internal.web;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.internal.lifecycle.ListenException;
import io.reactorrdma.spring.internal.lifecycle.Listener;
import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.spring.internal.settings.PropertyApplier;
import io.reactorrdma.spring.internal.web.WebFluxConfiguration.WebFluxProperties;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.reactor.netty.NettyRouteProvider;
import org.springframework.boot.web.server.GracefulShutdownResult;
import org.springframework.boot.web.server.WebServer;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.util.ClassUtils;
import reactor.netty.DisposableServer;

/** A second web server, on RDMA, set up as the application's own is. Thread-safe. */
final class WebFluxListener extends Listener implements DisposableBean {
  private static final Logger log = LoggerFactory.getLogger(WebFluxListener.class);

  private final ConfigurableApplicationContext context;
  private final WebFluxProperties properties;
  private final RdmaSettings settings;
  private volatile @Nullable WebServer webServer;

  WebFluxListener(
      ConfigurableApplicationContext context, WebFluxProperties properties, RdmaSettings settings) {
    super("webflux", context.getEnvironment());
    this.context = context;
    this.properties = properties;
    this.settings = settings;
  }

  @Override
  protected @Nullable DisposableServer bind() {
    if (!Part.WEBFLUX.isOn(context.getEnvironment())) {
      return null;
    }
    WebServer tcp = context instanceof WebServerApplicationContext web ? web.getWebServer() : null;
    if (tcp == null) {
      log.warn("{} is set, but this application has no web server", Part.WEBFLUX.property());
      return null;
    }
    NettyReactiveWebServerFactory original =
        context.getBeanProvider(NettyReactiveWebServerFactory.class).getIfUnique();
    if (original == null) {
      throw new InvalidConfigurationPropertyValueException(
          Part.WEBFLUX.property(),
          true,
          "It needs WebFlux on Reactor Netty, and the web server is a %s. Remove that server's starter"
              .formatted(tcp.getClass().getSimpleName()));
    }
    NettyReactiveWebServerFactory factory = copyOnRdma(original);
    InetSocketAddress address = address(original.getAddress(), tcp.getPort());
    CompletableFuture<DisposableServer> bound = new CompletableFuture<>();
    factory.addServerCustomizers(
        server -> server.bindAddress(() -> address).doOnBound(bound::complete));
    WebServer rdma = factory.getWebServer(context.getBean(HttpHandler.class));
    try {
      rdma.start();
    } catch (RuntimeException e) {
      throw new ListenException(WebFluxConfiguration.PREFIX, settings, e);
    }
    destroy(); // Stops the server whose listener was lost, if there is one.
    webServer = rdma;
    DisposableServer server = bound.join();
    if (TransportKind.of(server.channel()) == TransportKind.TCP) {
      rdma.stop();
      throw new IllegalStateException(
          "WebFlux bound TCP where RDMA was asked for. Use the Spring Boot version that this starter was built for");
    }
    return server;
  }

  private NettyReactiveWebServerFactory copyOnRdma(NettyReactiveWebServerFactory original) {
    NettyReactiveWebServerFactory copy = new NettyReactiveWebServerFactory();
    copy.setSsl(original.getSsl());
    copy.setSslBundles(original.getSslBundles());
    copy.setHttp2(original.getHttp2());
    copy.setCompression(original.getCompression());
    copy.setServerHeader(original.getServerHeader());
    copy.setShutdown(original.getShutdown());
    copyForwardedHeaders(original, copy);
    copy.setServerCustomizers(original.getServerCustomizers());
    context
        .getBeanProvider(NettyRouteProvider.class)
        .orderedStream()
        .forEach(copy::addRouteProviders);
    runOn(copy, RdmaLoopResources.create(settings));
    return copy;
  }

  /** Boot overrides a customizer's {@code runOn} with the loops of its resource factory. */
  static void runOn(NettyReactiveWebServerFactory factory, RdmaLoopResources loops) {
    ReactorResourceFactory resources = new ReactorResourceFactory();
    resources.setUseGlobalResources(false);
    resources.setLoopResources(loops);
    factory.setResourceFactory(resources);
  }

  /** Before Boot 4.2 this setting has no getter. WebFluxTest checks it on each supported Boot. */
  @SuppressWarnings("removal") // The setter is called only on a Boot that has no other.
  private static void copyForwardedHeaders(
      NettyReactiveWebServerFactory original, NettyReactiveWebServerFactory copy) {
    if (ClassUtils.hasMethod(NettyReactiveWebServerFactory.class, "getForwardedRequestHeaders")) {
      copy.setForwardedRequestHeaders(original.getForwardedRequestHeaders());
    } else {
      Object used = new DirectFieldAccessor(original).getPropertyValue("useForwardHeaders");
      copy.setUseForwardHeaders(Boolean.TRUE.equals(used));
    }
  }

  private InetSocketAddress address(@Nullable InetAddress tcpHost, int tcpPort) {
    InetSocketAddress likeTcp = new InetSocketAddress(tcpHost, Math.max(0, tcpPort));
    return new PropertyApplier<>(WebFluxConfiguration.PREFIX, likeTcp)
        .set(
            "port",
            properties.port(),
            (at, number) -> new InetSocketAddress(at.getAddress(), number))
        .set("host", properties.host(), (at, name) -> new InetSocketAddress(name, at.getPort()))
        .result();
  }

  /** Boot's own server goes on serving, so the application outlives a device. */
  @Override
  protected boolean listensAgain() {
    return true;
  }

  @Override
  protected void drain(DisposableServer server, Runnable done) {
    WebServer running = requireNonNull(webServer);
    running.shutDownGracefully(
        result -> {
          if (result == GracefulShutdownResult.IMMEDIATE) {
            running.stop();
          }
          done.run();
        });
  }

  /** Gives up on the requests that have outlasted the shutdown's time limit. */
  @Override
  public void destroy() {
    WebServer running = webServer;
    if (running != null) {
      running.stop();
    }
  }
}
