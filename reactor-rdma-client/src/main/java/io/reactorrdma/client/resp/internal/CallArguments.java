package io.reactorrdma.client.resp.internal;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** A service call's command as words, and its upload. Immutable; do not change the arrays. */
public final class CallArguments {
  public final byte[][] words;
  public final @Nullable Publisher<?> upload;

  private final Object[] given;

  /** Converts what a caller gave, after a name of one or two words. */
  public CallArguments(List<String> name, Object[] arguments) {
    Object[] all = new Object[name.size() - 1 + arguments.length];
    int count = 0;
    if (name.size() > 1) {
      all[count++] = name.get(1);
    }
    Publisher<?> elements = null;
    for (Object argument : arguments) {
      // Text and arrays first, since it is slow to find that a class lacks an interface.
      if (argument instanceof byte[]
          || argument instanceof String
          || !(argument instanceof Publisher<?> publisher)) {
        all[count++] = argument;
      } else if (elements == null) {
        elements = publisher;
      } else {
        throw new IllegalArgumentException("A call has at most one upload, but two were given");
      }
    }
    upload = elements;
    given = count == all.length ? all : Arrays.copyOf(all, count);
    words = Commands.words(name.get(0), given);
  }

  /** Returns what stands for each word but the first. */
  public Object[] given() {
    return given;
  }

  public boolean anyLarge() {
    return CallBuffers.anyLarge(given);
  }
}
