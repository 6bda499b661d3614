package io.reactorrdma.channel.internal.frames;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.function.Consumer;

/**
 * Finds the answer to a greeting among a server's first bytes. A server whose application speaks
 * first does not wait for the greeting, so any of the application's bytes may come before it.
 */
public final class AnswerFinder {
  private final byte[] answer;
  private final Consumer<ByteBuf> early;

  /** How many of the last bytes are the start of the answer. They are held back. */
  private int matched;

  /** {@code early} takes the bytes before the answer, and releases them. */
  public AnswerFinder(Greeting greeting, Consumer<ByteBuf> early) {
    this.answer = greeting.answer();
    this.early = early;
  }

  /** Reads up to the answer's end and returns true, or reads all and returns false. */
  public boolean read(ByteBuf in) {
    while (in.isReadable() && matched < answer.length) {
      if (in.getByte(in.readerIndex()) == answer[matched]) {
        in.skipBytes(1);
        matched++;
      } else if (matched > 0) {
        giveUp();
      } else {
        int before = in.bytesBefore(answer[0]);
        early.accept(in.readRetainedSlice(before < 0 ? in.readableBytes() : before));
      }
    }
    return matched == answer.length;
  }

  /** Passes on the bytes that were held back, since they were not the answer after all. */
  public void giveUp() {
    int held = matched;
    matched = 0;
    if (held > 0) {
      early.accept(Unpooled.copiedBuffer(answer, 0, held));
    }
  }
}
