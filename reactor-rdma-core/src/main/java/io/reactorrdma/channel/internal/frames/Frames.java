package io.reactorrdma.channel.internal.frames;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;

/**
 * What follows the greeting and its answer, in each direction. Big-endian. An offset counts the
 * application's bytes since the greeting or the answer, whichever path they took.
 *
 * <pre>
 * 0      1            4
 * | type | length u24 | body |
 * </pre>
 */
public final class Frames {
  public static final int HEADER_BYTES = 4;
  public static final int MOST_DATA_BYTES = (1 << 24) - 1;
  static final int MOST_CONTROL_BYTES = 512;

  static final int DATA = 1;
  static final int WANT = 2;
  static final int OFFER = 3;
  static final int DECLINE = 4;
  static final int ONTO = 5;
  static final int BACK = 6;
  static final int END = 7;

  /** Why an end leaves a leg. */
  public enum Why {
    FAILED,
    IDLE,
    DISPLACED,
    CLOSING
  }

  static final List<Why> WHYS = List.of(Why.values());

  /** Takes frames. A method throws if its frame is out of place. */
  public interface Sink {
    /** Some of the application's bytes, which the sink releases. */
    void onData(ByteBuf bytes) throws IOException;

    /** The client asks for an offer. */
    void onWant() throws IOException;

    void onOffer(Offer offer) throws IOException;

    /** The server has nothing to offer. The reason is safe to log. */
    void onDecline(String reason) throws IOException;

    /** The bytes from this offset on travel on the leg. */
    void onOnto(long offset) throws IOException;

    /** The sender has left the leg, and the data that follows begins at this offset. */
    void onBack(long offset, Why why) throws IOException;

    /** The sender's output ends at this offset. */
    void onEnd(long offset) throws IOException;
  }

  private Frames() {}

  /** Writes the header of so many of the application's bytes. */
  public static ByteBuf dataHeader(ByteBuf out, int length) {
    return out.writeByte(DATA).writeMedium(length);
  }

  public static ByteBuf want() {
    return finish(begin(WANT));
  }

  public static ByteBuf offer(Offer offer) {
    ByteBuf frame = begin(OFFER);
    offer.writeTo(frame);
    return finish(frame);
  }

  public static ByteBuf decline(String reason) {
    byte[] text = reason.getBytes(UTF_8);
    return finish(begin(DECLINE).writeBytes(text, 0, Math.min(text.length, MOST_CONTROL_BYTES)));
  }

  public static ByteBuf onto(long offset) {
    return finish(begin(ONTO).writeLong(offset));
  }

  public static ByteBuf back(long offset, Why why) {
    return finish(begin(BACK).writeLong(offset).writeByte(WHYS.indexOf(why)));
  }

  public static ByteBuf end(long offset) {
    return finish(begin(END).writeLong(offset));
  }

  private static ByteBuf begin(int type) {
    return Unpooled.buffer(16).writeByte(type).writeMedium(0);
  }

  private static ByteBuf finish(ByteBuf frame) {
    return frame.setMedium(1, frame.readableBytes() - HEADER_BYTES);
  }
}
