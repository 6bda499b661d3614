package io.reactorrdma.internal.loop;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Consumer;

/**
 * Makes a call that the JIT compiler cannot inline, as it cannot a socket's system call.
 *
 * <p>Otherwise it compiles a message's whole path again into each method that writes or polls, and
 * again whenever a rare branch is first taken. That delays the application's own code by seconds in
 * a new JVM. The JDK's annotation for this works only inside the JDK. A call costs about 3 ns.
 */
public final class NoInline {
  /** The compiler sees through a handle only if that is a constant. */
  @SuppressWarnings("FieldCanBeFinal")
  private static MethodHandle accept = findAccept();

  private NoInline() {}

  private static MethodHandle findAccept() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(Consumer.class, "accept", MethodType.methodType(void.class, Object.class));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Consumer has no accept", e);
    }
  }

  public static <T> void call(Consumer<T> method, T target) {
    try {
      accept.invokeExact(method, target);
    } catch (Throwable e) {
      NoInline.<RuntimeException>rethrow(e);
    }
  }

  @SuppressWarnings("unchecked") // What a direct call would have thrown, unchanged.
  private static <E extends Throwable> void rethrow(Throwable failure) throws E {
    throw (E) failure;
  }
}
