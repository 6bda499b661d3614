package io.reactorrdma.channel.internal;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A secret that the ends of a moving stream share on TCP, and show each other when a {@link Leg}
 * connects. It follows the hello in the private data.
 *
 * <pre>
 * 0       16       20       36
 * | hello | "RRDT" | secret |
 * </pre>
 */
public record Ticket(long high, long low) {
  private static final int MAGIC = 0x52524454;
  private static final int OFFSET = 16;
  private static final int END = 36;

  private static final class Source {
    static final SecureRandom RANDOM = new SecureRandom();
  }

  /** Returns a new secret. It may read from the system, so not on an event loop. */
  public static Ticket draw() {
    return new Ticket(Source.RANDOM.nextLong(), Source.RANDOM.nextLong());
  }

  /** Returns the ticket in some private data, or null. */
  public static @Nullable Ticket in(byte[] privateData) {
    ByteBuffer data = ByteBuffer.wrap(privateData);
    return privateData.length >= END && data.getInt(OFFSET) == MAGIC
        ? new Ticket(data.getLong(OFFSET + 4), data.getLong(OFFSET + 12))
        : null;
  }

  /** Returns private data that holds a hello, which may be empty, and this ticket. */
  public byte[] after(byte[] hello) {
    ByteBuffer data = ByteBuffer.wrap(Arrays.copyOf(hello, END)).position(OFFSET);
    return data.putInt(MAGIC).putLong(high).putLong(low).array();
  }

  @Override
  public String toString() {
    return "a ticket";
  }
}
