package io.reactorrdma.service;

import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;

class TlsServiceTest extends ServiceContract {
  private final X509Bundle identity;

  TlsServiceTest() throws Exception {
    identity =
        new CertificateBuilder()
            .subject("CN=desk")
            .addSanIpAddress("127.0.0.1")
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
  }

  @Override
  RdmaServer server() throws Exception {
    SslContext tls = SslContextBuilder.forServer(identity.toKeyManagerFactory()).build();
    return RdmaServer.create().mode(TransportMode.AUTO).secure(spec -> spec.sslContext(tls));
  }

  @Override
  RdmaClient client() throws Exception {
    SslContext tls = SslContextBuilder.forClient().trustManager(identity.getCertificate()).build();
    return RdmaClient.create().host("127.0.0.1").secure(spec -> spec.sslContext(tls));
  }

  @Override
  TransportKind transport() {
    return TransportKind.SHARED_MEMORY;
  }
}
