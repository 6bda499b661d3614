package io.reactorrdma.benchmarks.programs;

import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.netty.pkitesting.CertificateBuilder;

/** TLS for programs that only talk to each other, with a certificate made on the spot. */
public final class Tls {
  /** The system property that turns it on. */
  public static final String PROPERTY = "benchmark.tls";

  static final boolean IS_ON = Boolean.getBoolean(PROPERTY);

  private Tls() {}

  static SslContextBuilder server() throws Exception {
    return SslContextBuilder.forServer(
        new CertificateBuilder()
            .subject("CN=benchmark")
            .setIsCertificateAuthority(true)
            .buildSelfSigned()
            .toKeyManagerFactory());
  }

  static SslContextBuilder client() {
    return SslContextBuilder.forClient()
        .trustManager(InsecureTrustManagerFactory.INSTANCE)
        .endpointIdentificationAlgorithm(null);
  }
}
