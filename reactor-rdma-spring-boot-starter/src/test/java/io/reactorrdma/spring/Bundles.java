package io.reactorrdma.spring;

import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Writes a PEM bundle whose certificate names 127.0.0.1, and which trusts its own authority. */
public final class Bundles {
  private Bundles() {}

  /** Returns the properties that define the bundle, followed by {@code more}. */
  public static String[] write(Path folder, String name, String... more) throws Exception {
    X509Bundle authority =
        new CertificateBuilder()
            .subject("CN=" + name)
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
    X509Bundle own =
        new CertificateBuilder()
            .subject("CN=node")
            .addSanIpAddress("127.0.0.1")
            .buildIssuedBy(authority);
    String prefix = "spring.ssl.bundle.pem." + name;
    return Stream.concat(
            Stream.of(
                prefix
                    + ".keystore.certificate="
                    + Files.writeString(folder.resolve(name + ".crt"), own.getCertificatePathPEM())
                        .toUri(),
                prefix
                    + ".keystore.private-key="
                    + Files.writeString(folder.resolve(name + ".key"), own.getPrivateKeyPEM())
                        .toUri(),
                prefix
                    + ".truststore.certificate="
                    + Files.writeString(folder.resolve(name + ".ca"), authority.getCertificatePEM())
                        .toUri()),
            Stream.of(more))
        .toArray(String[]::new);
  }
}
