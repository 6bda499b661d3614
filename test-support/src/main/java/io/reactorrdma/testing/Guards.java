package io.reactorrdma.testing;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.ResourceLeakDetectorFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.LauncherSessionListener;
import reactor.blockhound.BlockHound;
import reactor.blockhound.BlockingOperationError;

/**
 * Turns on BlockHound and paranoid leak detection for a whole test run, and fails the test during
 * which either found something, even if the code under test swallowed the error.
 */
public final class Guards implements LauncherSessionListener, AfterEachCallback, AfterAllCallback {
  private static final Queue<Throwable> findings = new ConcurrentLinkedQueue<>();

  @Override
  public void launcherSessionOpened(LauncherSession session) {
    install();
  }

  /** Turns the guards on. A child JVM calls this first, and {@link #check} last. */
  public static void install() {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
    ResourceLeakDetectorFactory.setResourceLeakDetectorFactory(new RecordingLeakDetectors());
    BlockHound.install(
        builder ->
            builder
                .allowBlockingCallsInside("java.lang.ClassLoader", "loadClass")
                .allowBlockingCallsInside("ch.qos.logback.classic.Logger", "callAppenders")
                // With Jackson's Kotlin module, WebFlux's first reply reads a jar on any transport.
                .allowBlockingCallsInside(
                    "org.springframework.http.codec.AbstractJacksonEncoder", "encodeValue")
                // It takes the lock of the other end's SSLEngine, to log.
                .allowBlockingCallsInside(
                    "io.netty.testsuite.transport.socket.SocketSslEchoTest", "logStats")
                // Test libraries hand results over in these, and an offer waits only for a brief
                // lock.
                .allowBlockingCallsInside("java.util.concurrent.ArrayBlockingQueue", "offer")
                .allowBlockingCallsInside("java.util.concurrent.LinkedBlockingQueue", "offer")
                .blockingMethodCallback(
                    method -> {
                      BlockingOperationError error = new BlockingOperationError(method);
                      findings.add(error);
                      throw error;
                    }));
  }

  /** Returns what the guards have found since the last call. */
  public static List<Throwable> takeFindings() {
    List<Throwable> taken = new ArrayList<>();
    for (Throwable finding; (finding = findings.poll()) != null; ) {
      taken.add(finding);
    }
    return taken;
  }

  /** Makes the leak detector look at all unreachable buffers now. */
  public static void collectLeaks() {
    System.gc();
    // Netty reports leaks only when it starts tracking another buffer.
    ByteBuf buffer = UnpooledByteBufAllocator.DEFAULT.directBuffer(1);
    buffer.release();
  }

  /** Fails if the guards have found anything. */
  public static void check() {
    List<Throwable> found = takeFindings();
    if (!found.isEmpty()) {
      throw new AssertionError(found.size() + " leaks or blocking calls", found.get(0));
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    check();
  }

  @Override
  public void afterAll(ExtensionContext context) {
    collectLeaks();
    check();
  }

  private static final class RecordingLeakDetectors extends ResourceLeakDetectorFactory {
    @Override
    @SuppressWarnings("deprecation") // The one abstract method.
    public <T> ResourceLeakDetector<T> newResourceLeakDetector(
        Class<T> resource, int samplingInterval, long maxActive) {
      ResourceLeakDetector<T> detector = new ResourceLeakDetector<>(resource, samplingInterval);
      detector.setLeakListener(
          (type, records) -> findings.add(new AssertionError("Leaked " + type + records)));
      return detector;
    }
  }
}
