package io.reactorrdma.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.InternalNettyChannelBuilder;
import io.grpc.netty.InternalNettyServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.testing.integration.AbstractInteropTest;
import io.grpc.testing.integration.Messages.ResponseParameters;
import io.grpc.testing.integration.Messages.StreamingOutputCallRequest;
import io.grpc.testing.integration.TestServiceGrpc;
import io.reactorrdma.testing.Machine;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.junit.BeforeClass;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.runner.JUnitCore;
import org.junit.runner.Result;
import org.junit.runner.notification.Failure;

/** gRPC's own interop suite, which is written for JUnit 4. */
abstract class InteropContract {
  private static volatile String host;

  abstract String host();

  @Test
  @Timeout(value = 20, unit = TimeUnit.MINUTES)
  void theWholeSuitePasses() {
    host = host();
    Result result = JUnitCore.runClasses(Suite.class);

    assertThat(result.getFailures().stream().map(Failure::getTrace)).isEmpty();
    assertThat(result.getRunCount()).isGreaterThanOrEqualTo(35);
  }

  public static class Suite extends AbstractInteropTest {
    private final int port = Machine.freePort();

    @Override
    protected ServerBuilder<?> getServerBuilder() {
      NettyServerBuilder builder =
          RdmaGrpc.create()
              .serverBuilder(new InetSocketAddress(host, port), InsecureServerCredentials.create())
              .maxInboundMessageSize(MAX_MESSAGE_SIZE);
      InternalNettyServerBuilder.setStatsEnabled(builder, false);
      return builder.addStreamTracerFactory(createCustomCensusTracerFactory());
    }

    @Override
    protected ManagedChannelBuilder<?> createChannelBuilder() {
      NettyChannelBuilder builder =
          RdmaGrpc.create()
              .channelBuilder(host + ":" + port, InsecureChannelCredentials.create())
              .maxInboundMessageSize(MAX_MESSAGE_SIZE);
      InternalNettyChannelBuilder.setStatsEnabled(builder, false);
      return builder.intercept(createCensusStatsClientInterceptor());
    }

    /** The test of deadlines has a second, which an emulated processor needs to load these. */
    @BeforeClass
    public static void loadStreamingMessages() {
      TestServiceGrpc.getStreamingOutputCallMethod();
      var request =
          StreamingOutputCallRequest.newBuilder()
              .addResponseParameters(ResponseParameters.newBuilder().setIntervalUs(1));
      assertThat(request.build().toByteArray()).isNotEmpty();
    }

    @Override
    protected int operationTimeoutMillis() {
      return (int) Machine.PATIENCE.toMillis();
    }
  }
}
