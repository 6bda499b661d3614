package io.reactorrdma.cli.client;

import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.reactorrdma.cli.common.Usage;
import java.io.File;
import java.io.IOException;
import javax.net.ssl.SNIHostName;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import reactor.netty.tcp.SslProvider;

/** valkey-cli's options for TLS. Owned by the main thread. */
final class TlsOptions {
  @Option(names = "--tls", description = "Use TLS, on RDMA or on TCP.")
  boolean flag;

  @Option(
      names = "--cacert",
      paramLabel = "FILE",
      description = "Certificates to trust, in PEM. Default: those that Java trusts.")
  @Nullable File trusted;

  @Option(names = "--cert", paramLabel = "FILE", description = "Client's certificate, in PEM.")
  @Nullable File certificate;

  @Option(names = "--key", paramLabel = "FILE", description = "Its private key, in PKCS#8 PEM.")
  @Nullable File key;

  @Option(
      names = "--sni",
      paramLabel = "NAME",
      description = "Name to ask the server for, and to accept in its certificate.")
  @Nullable String serverName;

  @Option(names = "--insecure", description = "Do not check the server's certificate.")
  boolean insecure;

  /** Set by a URI whose scheme asks for TLS. */
  boolean impliedByUri;

  boolean isOn() {
    return flag || impliedByUri;
  }

  void check(Usage usage) {
    Usage.require(
        isOn() || !usage.has("--cacert", "--cert", "--key", "--sni", "--insecure"),
        "--cacert, --cert, --key, --sni and --insecure need --tls, or a valkeys:// URI");
    Usage.require((certificate == null) == (key == null), "Give --cert and --key together");
  }

  /** Reads the files. */
  SslProvider provider() throws IOException {
    SslContextBuilder context =
        SslContextBuilder.forClient().endpointIdentificationAlgorithm(insecure ? null : "HTTPS");
    if (insecure) {
      context.trustManager(InsecureTrustManagerFactory.INSTANCE);
    } else if (trusted != null) {
      try {
        context.trustManager(readable("--cacert", trusted));
      } catch (IllegalArgumentException e) {
        throw new IOException("--cacert takes a file of certificates in PEM", e);
      }
    }
    if (certificate != null && key != null) {
      try {
        context.keyManager(readable("--cert", certificate), readable("--key", key));
      } catch (IllegalArgumentException e) {
        throw new IOException(
            "--cert takes a certificate in PEM, and --key an unencrypted key in PKCS#8 PEM, which 'openssl pkcs8 -topk8 -nocrypt -in KEY' makes of any other",
            e);
      }
    }
    SslProvider.Builder provider = SslProvider.builder().sslContext(context.build());
    if (serverName != null) {
      try {
        provider.serverNames(new SNIHostName(serverName));
      } catch (IllegalArgumentException e) {
        throw new IOException("--sni takes a host name, with no port", e);
      }
    }
    return provider.build();
  }

  private static File readable(String option, File file) throws IOException {
    if (!file.canRead() || file.isDirectory()) {
      throw new IOException(
          "Cannot read " + file + " for " + option + "; check the file's path and permissions");
    }
    return file;
  }
}
