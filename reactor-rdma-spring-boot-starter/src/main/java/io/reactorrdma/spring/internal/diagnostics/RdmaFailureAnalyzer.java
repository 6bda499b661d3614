package io.reactorrdma.spring.internal.diagnostics;

import io.reactorrdma.doctor.internal.Causes;
import io.reactorrdma.doctor.internal.Doctor;
import io.reactorrdma.doctor.internal.DoctorReport;
import io.reactorrdma.spring.internal.listener.ListenException;
import io.reactorrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Explains a start that failed over RDMA, with what {@code doctor} would advise on this host. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class RdmaFailureAnalyzer implements FailureAnalyzer {
  @Override
  public @Nullable FailureAnalysis analyze(Throwable failure) {
    ListenException listen = find(failure, ListenException.class);
    Throwable cause = listen != null ? listen : find(failure, RdmaException.class);
    if (cause == null) {
      return null;
    }
    String description = Causes.describe(cause);
    if (listen != null && description.contains("already in use")) {
      return new FailureAnalysis(
          description, "Stop what listens there, or change " + listen.prefix() + ".port.", cause);
    }
    List<String> actions = new ArrayList<>(doctorsAdvice());
    if (listen != null) {
      actions.add(
          "Set %s.host to an address of an RDMA device, or to 127.0.0.1 for shared memory, which needs none."
              .formatted(listen.prefix()));
    }
    actions.add("'reactor-rdma doctor' gives the whole report, and tests each device.");
    return new FailureAnalysis(description, String.join(System.lineSeparator(), actions), cause);
  }

  private static List<String> doctorsAdvice() {
    DoctorReport report;
    try {
      report = new Doctor(null).examine();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return List.of();
    }
    List<String> advice = new ArrayList<>();
    for (DoctorReport.Check check : report.checks()) {
      if (check.fix() != null) {
        advice.add("%s: %s. Fix: %s".formatted(check.name(), check.detail(), check.fix()));
      }
    }
    for (DoctorReport.PortFacts port : report.ports()) {
      advice.add(
          "%s port %d is %s, with the addresses %s."
              .formatted(port.device(), port.port(), port.state(), port.addresses()));
    }
    return advice;
  }

  private static <T extends Throwable> @Nullable T find(Throwable failure, Class<T> type) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (type.isInstance(cause)) {
        return type.cast(cause);
      }
    }
    return null;
  }
}
