package io.reactorrdma.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.spring.internal.settings.Part;
import io.reactorrdma.testing.Machine;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** On a host with no RDMA device. */
class MisconfigurationTest {
  @RegisterExtension final Apps apps = new Apps();
  private final PrintStream standardError = System.err;
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();

  @BeforeEach
  void captureTheLog() {
    System.setErr(new PrintStream(output, true, UTF_8));
  }

  @AfterEach
  void releaseTheLog() {
    System.setErr(standardError);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "server.port=70000 | 65535",
        "server.prot=1 | unbound",
        "server.mode=udp | AUTO",
        "server.password= | empty",
        "server.max-reply-elements=0 | at least 1",
        "server.ssl.bundle=none | cannot be found",
        "server.ssl.client-auth=need | needs TLS",
        "client.port=0 | 65535",
        "client.username=me | needs a password",
        "settings.queue-depth=1 | must be from 4",
        "settings.window-memory=9GB | less than 2GB",
        "webflux.enabled=perhaps | Boolean",
        "webclient.max-connections=0 | positive",
        "metrics.commands=all | TIMERS",
        "metrics.commands=observations | no ObservationRegistry",
        "redis.addresses=a:1 | not a mapping",
        "redis.addresses=a:1=b | both sides"
      })
  void aBadPropertyIsNamedWithItsFault(String property, String fault) {
    assertThatThrownBy(
            () ->
                apps.plain(
                    List.of(),
                    "reactor.rdma.server.port=0",
                    "reactor.rdma.client.host=127.0.0.1",
                    "reactor.rdma.webclient.enabled=true",
                    "reactor.rdma.redis.enabled=true",
                    "reactor.rdma." + property))
        .isInstanceOf(RuntimeException.class);
    assertThat(output.toString(UTF_8))
        .contains(
            "APPLICATION FAILED TO START",
            "reactor.rdma." + property.substring(0, property.indexOf('=')),
            fault);
  }

  @Test
  void withNoDeviceTheReportGivesTheDoctorsAdvice() {
    assertThatThrownBy(
            () ->
                apps.plain(
                    List.of(),
                    "reactor.rdma.server.port=0",
                    "reactor.rdma.settings.provider=disni"))
        .hasStackTraceContaining("reactor.rdma.server cannot listen");
    assertThat(output.toString(UTF_8))
        .contains("APPLICATION FAILED TO START", "reactor.rdma.server.host")
        .containsPattern("devices: .* Fix: \\w+");
  }

  @Test
  void webFluxDoesNotStartOnTcpAloneWhenRdmaFails() {
    assertThatThrownBy(
            () ->
                apps.web(
                    List.of(),
                    "reactor.rdma.webflux.enabled=true",
                    "reactor.rdma.settings.provider=disni"))
        .hasStackTraceContaining("reactor.rdma.webflux cannot listen");
    assertThat(output.toString(UTF_8)).containsPattern("devices: .* Fix: \\w+");
  }

  @Test
  void aPortInUseIsNotBlamedOnTheHardware() {
    int taken = Apps.port(apps.plain(List.of(), "reactor.rdma.server.port=0"), "rdma.server");
    assertThatThrownBy(
            () ->
                apps.web(
                    List.of(),
                    "reactor.rdma.webflux.enabled=true",
                    "reactor.rdma.webflux.port=" + taken))
        .hasStackTraceContaining("already in use");
    assertThat(output.toString(UTF_8))
        .contains("change reactor.rdma.webflux.port")
        .doesNotContain("Fix:");
  }

  @ParameterizedTest
  @CsvSource({"rdma,rdma", "tcp,tcp", "rdma,auto", "tcp,auto"})
  void aPortInUseIsRecognisedOnEveryTransport(String first, String second) {
    int taken =
        Apps.port(
            apps.plain(
                List.of(), "reactor.rdma.server.port=0", "reactor.rdma.server.mode=" + first),
            "rdma.server");
    assertThatThrownBy(
            () ->
                apps.plain(
                    List.of(),
                    "reactor.rdma.server.port=" + taken,
                    "reactor.rdma.server.mode=" + second))
        .hasStackTraceContaining("reactor.rdma.server cannot listen");
    assertThat(output.toString(UTF_8))
        .contains("change reactor.rdma.server.port")
        .doesNotContain("Fix:");
  }

  @Test
  void theDoctorsAdviceIsForTheApplicationsSettings() {
    assertThatThrownBy(
            () ->
                apps.plain(
                    List.of(),
                    "reactor.rdma.server.port=0",
                    "reactor.rdma.settings.provider=disni",
                    "reactor.rdma.settings.pinned-budget=4KB"))
        .hasStackTraceContaining("reactor.rdma.server cannot listen");
    assertThat(output.toString(UTF_8)).contains("A pinnedBudget of 4 KiB allows at most 0");
  }

  @ParameterizedTest
  @CsvSource({
    "redis,io.lettuce,data-redis",
    "webflux,org.springframework.boot.reactor.netty,webflux",
    "webclient,reactor.netty.http,webclient"
  })
  void aMissingLibraryIsAnErrorAndNotTcp(String part, String hidden, String starter) {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(RdmaAutoConfiguration.class))
        .withClassLoader(new FilteredClassLoader(hidden))
        .withPropertyValues("reactor.rdma." + part + ".enabled=true")
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasStackTraceContaining("Add spring-boot-starter-" + starter));
  }

  @Test
  void theMetadataDescribesEveryProperty() throws IOException {
    String file =
        "reactor-rdma-spring-boot-starter/target/classes/META-INF/spring-configuration-metadata.json";
    List<JsonNode> properties =
        new JsonMapper()
            .readTree(Files.readString(Machine.projectRoot().resolve(file)))
            .get("properties")
            .valueStream()
            .toList();
    assertThat(properties)
        .allSatisfy(property -> assertThat(property.has("description")).as("%s", property).isTrue())
        .extracting(property -> property.get("name").asString())
        .contains(
            Part.SERVER.property(),
            "reactor.rdma.enabled",
            Part.WEBFLUX.property(),
            Part.REDIS.property(),
            "reactor.rdma.grpc.server.mode",
            "reactor.rdma.client.ssl.bundle",
            "reactor.rdma.settings.spin-time");
  }
}
