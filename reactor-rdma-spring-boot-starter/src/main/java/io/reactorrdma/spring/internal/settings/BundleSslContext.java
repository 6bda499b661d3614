package io.reactorrdma.spring.internal.settings;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.reactorrdma.doctor.Doctor;
import java.util.List;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSessionContext;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslOptions;
import org.springframework.boot.ssl.SslStoreBundle;
import reactor.netty.tcp.SslProvider;

/** The TLS of an SSL bundle. When Boot reloads the bundle, new connections use it. Thread-safe. */
public final class BundleSslContext extends SslContext {
  private volatile SslContext current;

  private BundleSslContext(SslContext first) {
    current = first;
  }

  /** Returns a server's TLS from the named bundle, which must have a keystore. */
  public static SslProvider forServer(BeanFactory beans, String name, ClientAuth clientAuth) {
    return provider(
        beans,
        name,
        bundle -> {
          if (bundle.getStores() != SslStoreBundle.NONE
              && bundle.getStores().getKeyStore() == null) {
            throw new IllegalArgumentException("A server's bundle needs a keystore: add one");
          }
          return SslContextBuilder.forServer(bundle.getManagers().getKeyManagerFactory())
              .clientAuth(clientAuth);
        });
  }

  /** Returns a client's TLS from the named bundle. It offers any {@code protocols} by ALPN. */
  public static SslProvider forClient(BeanFactory beans, String name, String... protocols) {
    return provider(
        beans,
        name,
        bundle ->
            SslContextBuilder.forClient()
                .keyManager(bundle.getManagers().getKeyManagerFactory())
                .applicationProtocolConfig(
                    protocols.length == 0
                        ? null
                        : new ApplicationProtocolConfig(
                            ApplicationProtocolConfig.Protocol.ALPN,
                            ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                            ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                            protocols)));
  }

  private static SslProvider provider(
      BeanFactory beans, String name, Function<SslBundle, SslContextBuilder> side) {
    SslBundles bundles = beans.getBean(SslBundles.class);
    BundleSslContext context = new BundleSslContext(build(bundles.getBundle(name), side));
    bundles.addBundleUpdateHandler(name, bundle -> context.current = build(bundle, side));
    return SslProvider.builder().sslContext(context).build();
  }

  private static SslContext build(SslBundle bundle, Function<SslBundle, SslContextBuilder> side) {
    try {
      return side.apply(bundle)
          .trustManager(bundle.getManagers().getTrustManagerFactory())
          .protocols(bundle.getOptions().getEnabledProtocols())
          .ciphers(SslOptions.asSet(bundle.getOptions().getCiphers()))
          .build();
    } catch (SSLException e) {
      throw new IllegalArgumentException("The bundle cannot be used: " + Doctor.describe(e), e);
    }
  }

  @Override
  public SSLEngine newEngine(ByteBufAllocator allocator) {
    return current.newEngine(allocator);
  }

  @Override
  public SSLEngine newEngine(ByteBufAllocator allocator, String peerHost, int peerPort) {
    return current.newEngine(allocator, peerHost, peerPort);
  }

  @Override
  public boolean isClient() {
    return current.isClient();
  }

  @Override
  public List<String> cipherSuites() {
    return current.cipherSuites();
  }

  @Override
  public SSLSessionContext sessionContext() {
    return current.sessionContext();
  }

  @Override
  @SuppressWarnings("deprecation") // The type is deprecated, but the method is abstract.
  public io.netty.handler.ssl.ApplicationProtocolNegotiator applicationProtocolNegotiator() {
    return current.applicationProtocolNegotiator();
  }
}
