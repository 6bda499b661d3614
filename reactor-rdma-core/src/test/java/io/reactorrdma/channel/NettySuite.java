package io.reactorrdma.channel;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.fixtures.Fabric;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Points netty-testsuite at our channels, and lists what is left out of it.
 *
 * <p>Whole classes that {@link NettySuiteTest} does not extend:
 *
 * <ul>
 *   <li>SocketHalfClosedTest, SocketShutdownOutputBySelfTest, SocketShutdownOutputByPeerTest: the
 *       protocol has no half-close.
 *   <li>ServerSocketSuspendTest, SocketChannelEOFTest: the other end is a TCP socket.
 *       ChannelContract covers a server that is not reading, and bytes left at the end.
 *   <li>SocketConnectionAttemptTest: it dials an address outside the machine. ChannelContract and
 *       SetUpFaultsTest cover refusal, timeout and cancelling.
 *   <li>SocketSslClientRenegotiateTest: it needs a build of OpenSSL that renegotiates, which
 *       Netty's BoringSSL is not.
 *   <li>TrafficShapingHandlerTest: its own handlers sleep on the event loop, which BlockHound
 *       forbids, and it asserts on timings.
 *   <li>SocketSslLargeCertificateTest: it makes its own NIO channels.
 * </ul>
 */
final class NettySuite implements ExecutionCondition, BeforeAllCallback, AfterAllCallback {
  private static EventLoopGroup loops;

  private static final Map<String, String> LEFT_OUT =
      Map.of(
          "FastOpen",
          "TCP Fast Open has no counterpart in RDMA",
          "testSoLingerZeroCausesOnlyRstOnClose",
          "SO_LINGER is ignored: the protocol has no reset",
          "readMustBePendingUntilChannelIsActive",
          "its server is a TCP socket",
          "testAutoReadOffNoDataReadUntilReadCalled",
          "it needs a kernel to complete the connect before the server reads; in RDMA only the server can");

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    String name = context.getTestMethod().map(Method::getName).orElse("");
    return LEFT_OUT.entrySet().stream()
        .filter(entry -> name.contains(entry.getKey()))
        .map(entry -> ConditionEvaluationResult.disabled(entry.getValue()))
        .findFirst()
        .orElse(ConditionEvaluationResult.enabled("applies"));
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    if (isOutermost(context)) {
      loops = new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory());
    }
  }

  /** Some of the tests leave channels open, and shutting their loops down must free those. */
  @Override
  public void afterAll(ExtensionContext context) {
    if (isOutermost(context)) {
      loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
      Fabric.shm().awaitNoHandles();
    }
  }

  private static boolean isOutermost(ExtensionContext context) {
    return context.getRequiredTestClass() == NettySuiteTest.class;
  }

  static Bootstrap client() {
    return new Bootstrap().group(loops).channel(RdmaSocketChannel.class);
  }

  static List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
    return List.of(
        new BootstrapComboFactory<>() {
          @Override
          public ServerBootstrap newServerInstance() {
            return new ServerBootstrap().group(loops).channel(RdmaServerSocketChannel.class);
          }

          @Override
          public Bootstrap newClientInstance() {
            return client();
          }
        });
  }
}
