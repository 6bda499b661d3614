package io.reactorrdma.spring.internal.lifecycle;

import io.netty.channel.unix.Errors.NativeIoException;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import reactor.netty.ChannelBindException;

/** Explains a start that failed over RDMA, with what {@code doctor} would advise on this host. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class RdmaFailureAnalyzer implements FailureAnalyzer {
  /** Linux's number for the error, for which Netty has no constant. */
  private static final int EADDRINUSE = 98;

  @Override
  public @Nullable FailureAnalysis analyze(Throwable failure) {
    ListenException listen = find(failure, ListenException.class);
    Throwable cause = listen != null ? listen : find(failure, RdmaException.class);
    if (cause == null) {
      return null;
    }
    String description = Doctor.describe(cause);
    if (listen != null && isAddressInUse(listen)) {
      return new FailureAnalysis(
          description, "Stop what listens there, or change " + listen.prefix + ".port.", cause);
    }
    List<String> actions =
        doctorsAdvice(listen != null ? listen.settings : RdmaSettings.defaults());
    if (listen != null) {
      actions.add(
          "Set %s.host to an address of an RDMA device, or to 127.0.0.1 for shared memory, which needs none."
              .formatted(listen.prefix));
    }
    actions.add("'reactor-rdma doctor' gives the whole report, and tests each device.");
    return new FailureAnalysis(description, String.join(System.lineSeparator(), actions), cause);
  }

  /** The RDMA providers and Java's sockets throw one type for this, and Netty's epoll another. */
  private static boolean isAddressInUse(ListenException failure) {
    NativeIoException epoll = find(failure, NativeIoException.class);
    if (epoll != null) {
      return epoll.expectedErr() == -EADDRINUSE;
    }
    // Java's sockets also throw BindException for an address that this host does not have.
    ChannelBindException bind = find(failure, ChannelBindException.class);
    return find(failure, BindException.class) != null
        && (bind == null || isOfThisHost(bind.localHost()));
  }

  private static boolean isOfThisHost(String host) {
    try {
      InetAddress address = InetAddress.getByName(host);
      return address.isLoopbackAddress()
          || address.isAnyLocalAddress()
          || NetworkInterface.getByInetAddress(address) != null;
    } catch (IOException unknown) {
      return false;
    }
  }

  private static List<String> doctorsAdvice(RdmaSettings settings) {
    // The failure must be reported even if the doctor fails for the same reason.
    Diagnosis report = Doctor.inspect(settings).onErrorComplete().block();
    List<String> advice = new ArrayList<>();
    if (report == null) {
      return advice;
    }
    for (Diagnosis.Check check : report.checks()) {
      if (check.fix() != null) {
        advice.add("%s: %s. Fix: %s".formatted(check.name(), check.detail(), check.fix()));
      }
    }
    for (Diagnosis.DevicePort port : report.ports()) {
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
