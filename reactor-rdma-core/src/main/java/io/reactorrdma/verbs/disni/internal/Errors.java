package io.reactorrdma.verbs.disni.internal;

import io.netty.util.NetUtil;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns Linux error numbers into exceptions that name the cause and the fix. */
final class Errors {
  private static final Logger log = LoggerFactory.getLogger(Errors.class);

  static final int EPERM = 1;
  static final int EIO = 5;
  static final int EAGAIN = 11;
  static final int ENOMEM = 12;
  static final int EFAULT = 14;
  static final int ENODEV = 19;
  static final int EADDRINUSE = 98;
  static final int EADDRNOTAVAIL = 99;
  static final int ENOTCONN = 107;
  static final int ETIMEDOUT = 110;
  static final int ECONNREFUSED = 111;
  static final int EHOSTUNREACH = 113;

  private Errors() {}

  /** Returns the result of a native call, or throws if it is a negated error number. */
  static long check(long result, String action) throws RdmaException {
    if (result < 0) {
      throw new RdmaException(describe(result, action));
    }
    return result;
  }

  /** Like {@link #check}, for a step in opening a device. */
  static long checkDevice(long result, String verb, String device) throws RdmaException {
    if (result < 0) {
      throw new RdmaException(
          describe(result, verb + " the RDMA device " + device)
              + ". Check dmesg and the rights on /dev/infiniband");
    }
    return result;
  }

  /** Like {@link #check}, for a call that pins memory. */
  static long checkPinning(long result, String action) throws RdmaException {
    if (result == -ENOMEM || result == -EPERM) {
      throw new RdmaException(describe(result, action) + memlockAdvice());
    }
    return check(result, action);
  }

  /** Returns a sentence to append to a failure that the memlock limit could explain, or nothing. */
  static String memlockAdvice() {
    long limit = Native.memlockLimit();
    return limit == Long.MAX_VALUE
        ? ""
        : ". The memlock limit is %d KiB: raise it (ulimit -l), or lower windowMemory"
            .formatted(limit / 1024);
  }

  static void checkBind(int result, InetSocketAddress address) throws IOException {
    String name = NetUtil.toSocketAddressString(address);
    InetAddress ip = address.getAddress();
    // A clash in which either side is a wildcard is reported as "address not available".
    if (result == -EADDRINUSE
        || (result == -EADDRNOTAVAIL
            && (ip.isAnyLocalAddress() || NetworkInterface.getByInetAddress(ip) != null))) {
      throw new BindException(
          "RDMA address " + name + " is already in use. Stop its user, or choose another port");
    }
    if (result == -ENODEV || result == -EADDRNOTAVAIL) {
      throw new RdmaException(
          "No RDMA device has the address %s. Use the address of an interface that 'rdma link' lists"
              .formatted(name));
    }
    check(result, "bind to " + name);
  }

  /**
   * Runs a step of teardown, and returns whether it worked. A failure is only logged, so that the
   * later steps still run.
   */
  static boolean release(String what, Callable<Integer> step) {
    try {
      int result = step.call();
      if (result != 0) {
        log.warn(describe(-Math.abs(result), "release " + what));
      }
      return result == 0;
    } catch (Exception e) {
      log.warn("Cannot release {}", what, e);
      return false;
    }
  }

  private static String describe(long result, String action) {
    return "Cannot " + action + ": " + Native.errorText((int) -result);
  }
}
