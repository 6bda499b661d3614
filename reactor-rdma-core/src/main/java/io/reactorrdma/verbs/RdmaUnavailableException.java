package io.reactorrdma.verbs;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Says that a provider cannot be used on this host, why not, and what to do about it. {@link
 * RdmaProvider#unavailabilityCause()} returns one, and a connect or a bind fails with one.
 */
public final class RdmaUnavailableException extends RdmaException {
  private static final long serialVersionUID = 1L;

  /** What is lacking. Later releases may add constants. */
  public enum Reason {
    /** The operating system, the processor or the C library is not one that the jar supports. */
    PLATFORM,
    /** The jar was built without its native library, or was repackaged in a way that breaks it. */
    PACKAGING,
    /** The folder for native libraries, or the one for shared memory, cannot be used. */
    FOLDER,
    /** libibverbs or librdmacm is missing, damaged or too old. */
    RDMA_CORE,
    /** Netty's epoll transport cannot be loaded. */
    EPOLL,
    /** The JVM lacks a flag or a module. */
    JVM,
    /** The host has no RDMA device that this process can open. */
    NO_DEVICE
  }

  private final Reason reason;
  private final String problem;
  private final String fix;

  /** Creates an exception whose message is the problem and then the fix. */
  public RdmaUnavailableException(
      Reason reason, String problem, String fix, @Nullable Throwable cause) {
    super(problem + ". " + fix, cause);
    this.reason = requireNonNull(reason, "reason");
    this.problem = problem;
    this.fix = fix;
  }

  /** Returns the kind of thing that is lacking. */
  public Reason reason() {
    return reason;
  }

  /** Returns what is wrong, as a sentence with no full stop. */
  public String problem() {
    return problem;
  }

  /** Returns what to do about it, in one or more sentences with no final full stop. */
  public String fix() {
    return fix;
  }
}
