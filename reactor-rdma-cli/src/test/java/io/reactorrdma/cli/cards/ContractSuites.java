package io.reactorrdma.cli.cards;

import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaResources;
import io.reactorrdma.testing.Machine;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs the contract suites on the device at {@code RDMA_ADDR}, and prints a report. With no
 * arguments it takes the device as it is. Otherwise it runs them under each profile that is named,
 * in this one JVM, which is slow to start in the lab.
 */
final class ContractSuites {
  /** Those whose outcome depends on the device. */
  private static final List<String> UNDER_A_PROFILE =
      List.of(
          "verbs.disni.DisniVerbsTest",
          "endpoint.DisniFeaturesTest",
          "endpoint.DisniEndpointTest",
          "endpoint.DisniRemoteMemoryTest",
          "endpoint.DisniUserMemoryTest",
          "endpoint.DisniLargeTransfersTest",
          "endpoint.DisniSharedRegistrationsTest",
          "endpoint.DisniMessagesTest",
          "endpoint.DisniCancelledReceivesTest",
          "channel.DisniChannelTest",
          "channel.DisniLargeMessagesTest",
          "channel.DisniLaneInvariantsTest",
          "channel.DisniLaneWireTest",
          "channel.DisniWireTest",
          "channel.DisniSlidingWindowTest");

  /** A real driver also has a timing and a connection manager of its own. */
  private static final List<String> ONLY_ON_A_DRIVER =
      List.of(
          "channel.DisniReactorNettyTest",
          "channel.DisniResetTest",
          "server.DisniChurnTest",
          "cli.interop.ClientToServeOnRdmaTest");

  private ContractSuites() {}

  public static void main(String[] profiles) {
    boolean passed = true;
    if (profiles.length == 0) {
      Diagnosis diagnosis = Doctor.examine(CardFixture.PATIENT).block();
      System.out.println(diagnosis.toText());
      RdmaResources.shutdown(); // BlockHound cannot take over a thread that is already running.
      passed =
          diagnosis.usable()
              && run(
                  Machine.labAddress(),
                  Stream.concat(UNDER_A_PROFILE.stream(), ONLY_ON_A_DRIVER.stream()).toList());
    }
    for (String profile : profiles) {
      CardFixture.use(profile);
      passed &= run(profile, UNDER_A_PROFILE);
    }
    System.out.println(passed ? "PASSED" : "FAILED");
    System.exit(passed ? 0 : 1);
  }

  private static boolean run(String subject, List<String> suites) {
    String only = System.getProperty("suites", "");
    SummaryGeneratingListener totals = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(
                    suites.stream()
                        .filter(Pattern.compile(only).asPredicate())
                        .map(name -> DiscoverySelectors.selectClass("io.reactorrdma." + name))
                        .toList())
                .filters(TagFilter.excludeTags("guest", "huge"))
                .build(),
            totals,
            new Report(subject));
    TestExecutionSummary summary = totals.getSummary();
    System.out.printf(
        "%s: %d passed and %d failed, in %d s%n",
        subject,
        summary.getTestsSucceededCount(),
        summary.getTotalFailureCount(),
        (summary.getTimeFinished() - summary.getTimeStarted()) / 1000);
    return summary.getTotalFailureCount() == 0 && summary.getTestsSucceededCount() > 0;
  }

  private record Report(String subject) implements TestExecutionListener {
    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
      System.out.printf("%s: does not apply (%s): %s%n", subject, reason, test.getDisplayName());
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
      if (result.getStatus() == TestExecutionResult.Status.FAILED) {
        System.out.printf("%s: FAILED %s%n", subject, test.getUniqueId());
        result.getThrowable().ifPresent(failure -> failure.printStackTrace(System.out));
      } else if (test.isContainer() && test.getSource().orElse(null) instanceof ClassSource) {
        System.out.printf("%s: ran %s%n", subject, test.getDisplayName());
      }
    }
  }
}
