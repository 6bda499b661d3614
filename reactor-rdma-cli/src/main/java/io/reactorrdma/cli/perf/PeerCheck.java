package io.reactorrdma.cli.perf;

import io.netty.channel.ConnectTimeoutException;
import io.netty.util.NetUtil;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;

/**
 * Tests the way to a {@code perf server} on another host, for {@code doctor}. It sends first small
 * packets and then full ones, since the step that fails tells the cause. Blocks the calling thread.
 */
public final class PeerCheck {
  /** Under the least MTU, 256 bytes. */
  private static final int SMALL_BYTES = 64;

  private static final int LARGE_BYTES = 100_000;
  private static final int MESSAGES = 6;

  private static final String SILENCE =
      "Check that the host is up. On RoCE, check that no firewall drops UDP port 4791 in either direction, and that both hosts use the same RoCE version ('cma_roce_mode', or default_roce_mode in configfs). On iWARP, open the TCP port";

  private PeerCheck() {}

  /** Returns the finding, whatever goes wrong. */
  public static Check of(String host, int port) throws InterruptedException {
    InetSocketAddress server = Usage.address("--peer", host, port);
    Usage.require(
        !PerfOptions.meansSharedMemory(server),
        "--peer takes the address of another host's RDMA interface; a loopback address means shared memory");
    String name = NetUtil.toSocketAddressString(server);
    try {
      String failure = stream(server, SMALL_BYTES);
      if (failure != null) {
        return failed(name + " connected, but small messages failed: " + failure, SILENCE);
      }
      failure = stream(server, LARGE_BYTES);
      if (failure != null) {
        return failed(
            name + " echoed small messages, but large ones failed: " + failure,
            "Give both hosts the same MTU ('ip link', and doctor's line for each port), and every switch between them at least that much");
      }
      return new Check("peer", Status.OK, name + " echoed small and large messages intact", null);
    } catch (RuntimeException e) {
      return failed(Doctor.describe(e), fixFor(Exceptions.unwrap(e), server));
    }
  }

  private static @Nullable String stream(InetSocketAddress server, int bytes)
      throws InterruptedException {
    PerfOptions options = new PerfOptions();
    options.host = server.getAddress().getHostAddress();
    options.port = server.getPort();
    options.op = PerfOp.STREAM;
    options.count = MESSAGES;
    options.depth = 1;
    options.verify = true;
    return PerfClient.run(options, options.plan(bytes), progress -> {}).failure();
  }

  private static String fixFor(Throwable failure, InetSocketAddress server) {
    String start =
        "On that host, run 'reactor-rdma perf server --bind %s --port %d'"
            .formatted(NetUtil.toAddressString(server.getAddress()), server.getPort());
    if (failure instanceof ConnectTimeoutException || failure instanceof NoRouteToHostException) {
      return SILENCE;
    } else if (failure instanceof ConnectionRejectedException) {
      return "Something else listens there, or the server is at a limit. " + start;
    } else if (failure instanceof ConnectException) {
      return start + ". If it is running, check that both hosts have the same MTU and RoCE version";
    }
    return "Fix what the other checks report, and run doctor on that host too";
  }

  private static Check failed(String detail, String fix) {
    return new Check("peer", Status.FAIL, detail, fix);
  }
}
