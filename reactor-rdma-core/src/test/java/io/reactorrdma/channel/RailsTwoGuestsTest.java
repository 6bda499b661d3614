package io.reactorrdma.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs outside the lab, and boots two guests with four links, each with a {@link RailsProgram}. */
@Tag("full")
class RailsTwoGuestsTest {
  private static final Duration LIMIT = Duration.ofMinutes(20);
  private static final Pattern REPORT =
      Pattern.compile("Sent (\\d+), received (\\d+), failures (\\d+)");

  @Test
  @Timeout(value = 22, unit = TimeUnit.MINUTES)
  void aStreamLosesNothingWhileLinksAndDevicesComeAndGo(@TempDir Path link) {
    try (Child server = boot(link, 2, "server");
        Child client = boot(link, 1, "client")) {
      Matcher one;
      Matcher other;
      try {
        one = reportOf(client);
        other = reportOf(server);
      } finally {
        System.out.println(client.output() + server.output());
      }

      assertThat(one.group(2)).isEqualTo(other.group(1));
      assertThat(other.group(2)).isEqualTo(one.group(1));
      assertThat(Integer.parseInt(one.group(3))).as("failures").isPositive();
    }
  }

  private static Matcher reportOf(Child guest) {
    Matcher report = REPORT.matcher(guest.awaitSuccess(LIMIT));
    assertThat(report.find()).isTrue();
    return report;
  }

  private static Child boot(Path link, int host, String role) {
    ProcessBuilder builder = new ProcessBuilder(Machine.projectRoot() + "/bin/rdma-lab");
    List<String> options =
        List.of("-Xmx256m", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote");
    builder.command().addAll(Child.javaCommand(options, RailsProgram.class, role));
    builder.directory(Machine.projectRoot().toFile());
    builder.environment().put("RDMA_LAB_LINK", link.toString());
    builder.environment().put("RDMA_LAB_LINKS", "4");
    builder.environment().put("RDMA_LAB_HOST", "" + host);
    builder.environment().put("RDMA_LAB_MEMORY", "2G");
    builder.environment().put("RDMA_LAB_TIMEOUT", "" + LIMIT.toSeconds());
    return Child.start(builder);
  }
}
