package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import reactor.netty.tcp.SslProvider;

/** A certificate authority, made up for the tests. */
final class Authority {
  private final X509Bundle root;

  Authority(String name) throws Exception {
    root =
        new CertificateBuilder()
            .subject("CN=" + name)
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
  }

  static SslProvider tls(SslContextBuilder context) throws Exception {
    return SslProvider.builder().sslContext(context.build()).handshakeTimeout(PATIENCE).build();
  }

  SslContextBuilder server(String address) throws Exception {
    X509Bundle own =
        new CertificateBuilder().subject("CN=server").addSanIpAddress(address).buildIssuedBy(root);
    return SslContextBuilder.forServer(own.getKeyPair().getPrivate(), own.getCertificatePath());
  }

  SslContextBuilder mutualServer(String address) throws Exception {
    return server(address).trustManager(root.getCertificate()).clientAuth(ClientAuth.REQUIRE);
  }

  /** Returns a client that trusts this authority. */
  SslContextBuilder client() {
    return SslContextBuilder.forClient().trustManager(root.getCertificate());
  }

  SslContextBuilder identify(SslContextBuilder client, String name) throws Exception {
    X509Bundle own = new CertificateBuilder().subject("CN=" + name).buildIssuedBy(root);
    return client.keyManager(own.getKeyPair().getPrivate(), own.getCertificatePath());
  }
}
