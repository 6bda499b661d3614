package io.reactorrdma.connection.internal.polling;

import io.reactorrdma.internal.loop.ResilientLoopGroup;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Predicate;
import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/** Tells BlockHound, where it is in use, that spinning does not block and that slow verbs do. */
public final class RdmaBlockHoundIntegration implements BlockHoundIntegration {
  private static final Set<String> QUICK_NATIVE_CALLS =
      Set.of("postSends", "postReceives", "poll", "arm", "takeCompletionEvent", "errorText");

  @Override
  public void applyTo(BlockHound.Builder builder) {
    builder.allowBlockingCallsInside(Spinner.class.getName(), "pause");
    builder.allowBlockingCallsInside(ResilientLoopGroup.class.getName(), "recover");
    // The library's timer threads wait for a task, or for a brief lock, as Reactor's own do.
    String pool = ThreadPoolExecutor.class.getName();
    builder
        .allowBlockingCallsInside(pool, "getTask")
        .allowBlockingCallsInside(pool, "addWorker")
        .allowBlockingCallsInside(pool, "processWorkerExit")
        .allowBlockingCallsInside(pool + "$Worker", "lock")
        .allowBlockingCallsInside(
            ScheduledThreadPoolExecutor.class.getName() + "$DelayedWorkQueue", "remove");
    // The last buffer's release unmaps a small, unpinned chunk, as that of a Netty buffer may.
    builder.allowBlockingCallsInside("io.reactorrdma.connection.internal.pool.Chunk", "deallocate");
    // Like the loading of a class, the lookup of the providers reads the jar once.
    builder.allowBlockingCallsInside("io.reactorrdma.verbs.RdmaProvider", "shm");
    builder.allowBlockingCallsInside("io.reactorrdma.verbs.RdmaProvider", "disni");
    // So does the first use of Reactor, which in a gRPC server is a bind on the loop.
    builder.allowBlockingCallsInside(
        "reactor.core.publisher.ContextPropagationSupport", "<clinit>");
    // And the JDK's first socket, which on an NIO loop may be one that carries our channel.
    builder.allowBlockingCallsInside("sun.net.NetProperties", "loadDefaultProperties");
    mark(
        builder,
        "io.reactorrdma.verbs.disni.internal.Native",
        method ->
            Modifier.isNative(method.getModifiers())
                && !QUICK_NATIVE_CALLS.contains(method.getName()));
    mark(
        builder,
        "io.reactorrdma.verbs.shm.internal.file.MappedFile",
        method -> !method.isSynthetic() && !method.getName().equals("unmap"));
  }

  private static void mark(BlockHound.Builder builder, String type, Predicate<Method> blocks) {
    try {
      ClassLoader loader = RdmaBlockHoundIntegration.class.getClassLoader();
      for (Method method : Class.forName(type, false, loader).getDeclaredMethods()) {
        if (blocks.test(method)) {
          MethodType signature =
              MethodType.methodType(method.getReturnType(), method.getParameterTypes());
          builder.markAsBlocking(type, method.getName(), signature.toMethodDescriptorString());
        }
      }
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }
}
