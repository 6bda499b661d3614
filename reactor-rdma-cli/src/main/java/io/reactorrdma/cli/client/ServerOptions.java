package io.reactorrdma.cli.client;

import io.netty.util.NetUtil;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.cli.common.Password;
import io.reactorrdma.cli.common.PortNumber;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.doctor.Doctor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import reactor.netty.Connection;

/**
 * Which server {@code cli} connects to, and as whom. Where {@code -u} and another option say the
 * same thing, the later one wins, as in valkey-cli. Owned by the main thread.
 */
final class ServerOptions {
  @Option(names = "-h", paramLabel = "HOST", description = "Server's address. Default: 127.0.0.1.")
  String host = "127.0.0.1";

  @Option(
      names = "-p",
      paramLabel = "PORT",
      converter = PortNumber.class,
      description = "Server's port. Default: 6379.")
  int port = 6379;

  @Option(names = "--rdma", description = "Use RDMA, which is the default.")
  boolean rdma;

  @Option(names = "--tcp", description = "Use TCP instead of RDMA.")
  boolean tcp;

  @Option(names = "--auto", description = "Begin on TCP, and use RDMA where the server has it.")
  boolean auto;

  @Option(names = "-n", paramLabel = "DB", description = "Database to select.")
  String database = "0";

  @Mixin final TlsOptions tls = new TlsOptions();

  @Option(names = "--user", paramLabel = "USER", description = "User to log in as.")
  @Nullable String user;

  private @Nullable String uriPassword;
  private @Nullable String passwordOption;

  @Option(
      names = "-u",
      paramLabel = "URI",
      converter = ValkeyUri.Converter.class,
      description = "The server, as valkey://USER:PASSWORD@HOST:PORT/DB; valkeys:// means TLS.")
  void setUri(ValkeyUri uri) {
    host = Objects.requireNonNullElse(uri.host(), host);
    port = Objects.requireNonNullElse(uri.port(), port);
    database = Objects.requireNonNullElse(uri.database(), database);
    user = uri.user() != null ? uri.user() : user;
    uriPassword = uri.password();
    tls.impliedByUri = uri.tls();
  }

  @Option(
      names = {"-a", "--pass"},
      paramLabel = "PASSWORD",
      description = "Password. " + Password.HINT)
  void setPassword(String password) {
    passwordOption = password;
    uriPassword = null;
  }

  void check(Usage usage) {
    usage.atMostOne("--rdma", "--tcp", "--auto");
    tls.check(usage);
  }

  String address() {
    return NetUtil.toSocketAddressString(host, port);
  }

  /** Connects and logs in. */
  Conversation open() throws IOException {
    String password = uriPassword != null ? uriPassword : Password.from(passwordOption);
    Usage.require(user == null || password != null, "--user needs a password; give it with -a");
    Conversation server =
        new Conversation(
            connect(),
            tls.isOn()
                ? "if it requires a client certificate, give one that it trusts with --cert and --key"
                : "if it requires TLS, pass --tls");
    try {
      if (password != null && user != null) {
        server.require("AUTH", user, password);
      } else if (password != null) {
        server.require("AUTH", password);
      }
      if (!database.equals("0")) {
        server.require("SELECT", database);
      }
      return server;
    } catch (IOException | RuntimeException e) {
      server.close();
      throw e;
    }
  }

  private Connection connect() throws IOException {
    InetSocketAddress remote = Usage.address("-h", host, port);
    RdmaClient client =
        RdmaClient.create()
            .mode(tcp ? TransportMode.TCP : auto ? TransportMode.AUTO : TransportMode.RDMA)
            .peer(PeerKind.RESP)
            .remoteAddress(() -> remote);
    if (tls.isOn()) {
      client = client.secure(tls.provider());
    }
    try {
      return client.connectNow();
    } catch (RuntimeException e) {
      throw new IOException(
          "Cannot connect to %s over %s: %s (%s)"
              .formatted(
                  address(),
                  tcp ? "TCP" : auto ? "TCP or RDMA" : "RDMA",
                  Doctor.describe(e),
                  fixFor(e)));
    }
  }

  private String fixFor(Throwable failure) {
    if (isCausedBy(failure, CertificateException.class)) {
      return "give the server's authority with --cacert, and a name in its certificate with -h or --sni";
    } else if (isCausedBy(failure, SSLException.class)) {
      return "check that the server has TLS on this port, and whether it needs --cert and --key";
    }
    return tcp || auto
        ? "check -h and -p, and that the server is running"
        : "for a server on TCP only, pass --tcp";
  }

  private static boolean isCausedBy(@Nullable Throwable failure, Class<? extends Exception> type) {
    return failure != null && (type.isInstance(failure) || isCausedBy(failure.getCause(), type));
  }
}
