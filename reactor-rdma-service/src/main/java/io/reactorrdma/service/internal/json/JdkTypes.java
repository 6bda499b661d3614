package io.reactorrdma.service.internal.json;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.service.internal.form.Scalars;
import io.reactorrdma.service.internal.form.Types;
import java.net.URI;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** What is known of particular classes, which Jackson does not tell. */
final class JdkTypes {
  /**
   * The JDK's types, besides scalars and Optionals, that may be a whole argument or result. Others,
   * such as a thread or a file, are a mistake, and a lone byte or char could mean either text or a
   * number.
   */
  private static final List<Class<?>> DATA =
      List.of(
          Currency.class,
          Date.class,
          Iterable.class,
          Locale.class,
          Map.class,
          TemporalAccessor.class,
          TemporalAmount.class,
          URI.class,
          UUID.class,
          ZoneId.class);

  /** Jackson writes and reads these, but what it reads is another value. */
  private static final Map<String, String> LOSSY =
      Map.of(
          "java.io.File", "becomes an absolute path. Use a String",
          "java.nio.file.Path", "becomes an absolute path. Use a String",
          "java.io.Serializable", "says nothing of the value's class. Declare that class",
          "java.net.InetAddress", "loses its address if it has a name. Use a String",
          "java.net.InetSocketAddress", "loses its address or its name. Use a String",
          "java.sql.Timestamp", "loses its nanoseconds. Use an Instant",
          "java.util.Calendar", "loses its zone. Use a ZonedDateTime",
          "java.util.GregorianCalendar", "loses its zone. Use a ZonedDateTime",
          "java.util.concurrent.atomic.AtomicReference",
              "may lose its value's class. Use an Optional",
          "java.util.regex.Pattern", "loses its flags. Use a String");

  private JdkTypes() {}

  static boolean mayStandAlone(Class<?> type) {
    return !isActive(type)
        && (!Types.isJdks(type)
            || type == Object.class
            || Types.isOptional(type)
            || Scalars.isScalar(type)
            || DATA.stream().anyMatch(kind -> kind.isAssignableFrom(type)));
  }

  /** Tells whether a library's class is a source or a resource, though it may look like a bean. */
  static boolean isActive(Class<?> type) {
    return Publisher.class.isAssignableFrom(type)
        || ByteBuf.class.isAssignableFrom(type)
        || type.getName().matches("org\\.springframework\\..*DataBuffer")
        || type.getName().matches("kotlinx?\\.coroutines\\..*");
  }

  /** Says what a class loses in JSON and what to use instead, or returns null. */
  static @Nullable String lossOf(Class<?> type) {
    return LOSSY.get(type.getName());
  }
}
