package io.reactorrdma.connection.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.verbs.internal.CmId;
import java.util.Arrays;

/** The reason for a rejection, carried as UTF-8 in its private data. */
public final class RejectReason {
  private RejectReason() {}

  /** Returns the reason, cut to fit. */
  public static byte[] encode(String reason) {
    byte[] bytes = reason.getBytes(UTF_8);
    return Arrays.copyOf(bytes, Math.min(bytes.length, CmId.MAX_REJECT_DATA));
  }

  /** Returns the reason as text that is safe to log, whatever the peer sent. */
  public static String decode(byte[] privateData) {
    int length = 0;
    while (length < privateData.length && privateData[length] != 0) {
      length++;
    }
    return new String(privateData, 0, length, UTF_8).replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
  }
}
