package io.reactorrdma.cli.client;

import static io.reactorrdma.cli.client.Shell.run;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.cli.common.ArgumentBytes;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Machine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.netty.DisposableServer;

/** The options that someone who knows valkey-cli reaches for. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ValkeyCliHabitsTest {
  @AutoClose private final ServerProcess server = ServerProcess.serve("--requirepass", "s@e/s%");

  private static List<String> cli(String line) {
    return List.of(line.split(" ", -1));
  }

  private List<String> inDatabase(int database, String line) {
    return cli(
        "-u valkey://default:s%40e/s%25@localhost:" + server.port() + "/" + database + " " + line);
  }

  @Test
  void aUriNamesTheServerAndACommandCanRepeat() {
    assertThat(run(inDatabase(1, "--rdma -r 3 -i 0.01 INCR n"), "", 0)).isEqualTo("1\n2\n3\n");
    assertThat(run(inDatabase(2, "--tcp --json"), "2 INCR n\nHSET h f v\nHGETALL h", 0).lines())
        .containsExactly("1", "2", "1", "{\"f\":\"v\"}");
  }

  @Test
  void aUrisPasswordKeepsItsPlusAndItsBytes() {
    ValkeyUri uri = new ValkeyUri.Converter().convert("REDISS://me:a+b@%ff%C3%A9@[::1]:7/3");
    assertThat(ArgumentBytes.of(uri.password()))
        .containsExactly('a', '+', 'b', '@', 0xff, 0xc3, 0xa9);
    assertThat(uri).isEqualTo(new ValkeyUri(true, "me", uri.password(), "::1", 7, "3"));
  }

  @Test
  void aPipeLoadsKeysAndAScanListsThem() {
    String commands =
        IntStream.range(0, 50_000).mapToObj(i -> "SET k" + i + " v\r\n").collect(joining());
    assertThat(run(inDatabase(3, "--pipe"), "\357\273\277" + commands + "INCR k1", 1))
        .contains("ERR value is not an integer", "errors: 1, replies: 50001");
    assertThat(run(inDatabase(3, "--scan --pattern k4999? --count 5000"), "", 0).lines())
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, 10).mapToObj(i -> "k4999" + i).toList());
  }

  @Test
  void aPipeThatEndsInTheMiddleOfACommandGivesUp() {
    assertThat(run(inDatabase(4, "--pipe --pipe-timeout 0.2"), "*2\r\n$3\r\nGET\r\n$999\r\nk", 1))
        .contains("No replies for 0.2 seconds");
  }

  @Test
  void latencyIsSummedUpForAScript() {
    assertThat(run(inDatabase(0, "--latency -i 0.1"), "", 0))
        .matches("\\d+ \\d+ \\d+\\.\\d\\d [1-9]\\d*\n");
  }

  @Test
  void tlsChecksTheServerAndShowsTheClientsCertificate(@TempDir Path folder) throws Exception {
    X509Bundle own =
        new CertificateBuilder()
            .subject("CN=test")
            .addSanIpAddress("127.0.0.1")
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
    Path certificate = Files.writeString(folder.resolve("cert.pem"), own.getCertificatePEM());
    Path key = Files.writeString(folder.resolve("key.pem"), own.getPrivateKeyPEM());
    SslContext tls =
        SslContextBuilder.forServer(own.toKeyManagerFactory())
            .trustManager(own.getCertificate())
            .clientAuth(ClientAuth.REQUIRE)
            .build();
    DisposableServer secure =
        RdmaServer.create()
            .mode(TransportMode.AUTO)
            .secure(spec -> spec.sslContext(tls))
            .handle(RespHandler.builder().build())
            .bindNow();
    String trusting = "--tls -p " + secure.port() + " --cacert " + certificate;
    String identity = " --cert " + certificate + " --key " + key;
    try {
      assertThat(run(cli(trusting + identity + " PING"), "", 0)).isEqualTo("PONG\n");
      assertThat(
              run(
                  cli("--tcp --insecure -u valkeys://:" + secure.port() + identity + " PING"),
                  "",
                  0))
          .isEqualTo("PONG\n");
      assertThat(run(cli(trusting + " PING"), "", 1)).contains("--cert and --key");
      assertThat(run(cli("--tls -p " + secure.port() + identity + " PING"), "", 1))
          .contains("--cacert");
      assertThat(run(cli("-p " + secure.port() + " PING"), "", 1)).contains("pass --tls");
    } finally {
      secure.disposeNow(Machine.PATIENCE);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--rdma --tcp | Choose one of --rdma",
        "--scan PING | Choose one of --scan",
        "-r 2 | -r needs a command",
        "-x | -x needs a command",
        "--pattern * | need --scan",
        "--cacert ca.pem | need --tls",
        "-u http://host | starts with valkey://",
        "-u valkey://:hush%@host | %25",
        "-u valkey://:hush@host:port | numbers for PORT"
      })
  void wrongUsageNamesTheFixAndNoPassword(String line, String fix) {
    assertThat(Invocation.of("cli " + line).exitedWith(2).err())
        .contains(fix)
        .doesNotContain("hush");
  }
}
