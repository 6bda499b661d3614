package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A form whose values fit in one word, and so can be arguments too. Immutable. */
public abstract class Word extends Form {
  protected Word(Shape shape) {
    super(shape);
  }

  /** Returns a value's bytes. */
  public abstract byte[] toWord(Object value, boolean typed);

  /** Returns the value of a word. It may throw any exception, whose message is the reason. */
  public abstract @Nullable Object fromWord(byte[] word, boolean typed) throws IOException;

  /** Tells whether the empty word is a value, and so cannot be a stock client's null. */
  public boolean mayBeEmpty() {
    return false;
  }

  /** Returns how much of the {@link HeapBudget} a word's value needs; 0 if about its own size. */
  public long heapBytes(byte[] word) {
    return 0;
  }

  @Override
  protected RespValue write(Object value, boolean typed) {
    return RespValue.bulk(toWord(value, typed));
  }

  @Override
  protected @Nullable Object read(RespValue reply) throws IOException {
    return fromWord(reply.asBytes(), true);
  }
}
