package io.reactorrdma.server.resp;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The buffers that one connection's unanswered requests hold: their large arguments, and their
 * replies. They are here and not in each {@link Request}, so that a small request pays nothing.
 * Thread-safe.
 */
final class RequestBuffers {
  private record Reply(RespValue.BulkString view, ByteBuf buffer) {
    boolean releaseIfCopied() {
      boolean copied = view.viewedBuffer() == null;
      if (copied) {
        buffer.release();
      }
      return copied;
    }
  }

  private record Held(Map<Integer, ByteBuf> arguments, List<Reply> replies) {
    Held(Map<Integer, ByteBuf> arguments) {
      this(arguments, new ArrayList<>(1));
    }

    /** A request whose strings are pushed may make any number, so its later ones are not held. */
    void releaseCopied(Request request) {
      if (replies.removeIf(Reply::releaseIfCopied)) {
        request.streamed = true;
      }
    }

    void release() {
      arguments.values().forEach(ByteBuf::release);
      replies.forEach(reply -> reply.buffer.release());
    }
  }

  /** Null while nothing is held, which is read without the lock. */
  private volatile @Nullable Map<Request, Held> held;

  private boolean closed;

  /** Takes over the arguments of a request that has just been read. */
  synchronized void addArguments(Request request, Map<Integer, ByteBuf> arguments) {
    table().put(request, new Held(arguments));
  }

  /** Takes over a buffer for a request's reply, or returns false if the client has gone. */
  synchronized boolean addReply(Request request, RespValue.BulkString view, ByteBuf buffer) {
    if (!closed) {
      Held buffers = table().computeIfAbsent(request, r -> new Held(Map.of()));
      List<Reply> replies = buffers.replies;
      if (!replies.isEmpty() && replies.get(replies.size() - 1).view.viewedBuffer() == null) {
        buffers.releaseCopied(request); // It may have been pushed to another client.
      }
      replies.add(new Reply(view, buffer));
    }
    return !closed;
  }

  /** Returns a slice of an argument, which the caller releases. */
  synchronized ByteBuf retainedArgument(Request request, int index) {
    ByteBuf argument = argumentsOf(request).get(index);
    if (argument == null) {
      throw new IllegalStateException(
          "Word "
              + index
              + " of "
              + request
              + " was released when the command was answered or its client left;"
              + " call retainedBuffer or bytes before then, and keep the result");
    }
    return argument.retainedSlice();
  }

  long argumentBytes(Request request) {
    if (held == null) {
      return 0;
    }
    synchronized (this) {
      return argumentsOf(request).values().stream().mapToLong(ByteBuf::readableBytes).sum();
    }
  }

  synchronized boolean holds(Request request) {
    Map<Request, Held> table = held;
    return table != null && table.containsKey(request);
  }

  /** Releases what a request holds, once its reply has been encoded. */
  void release(Request request) {
    if (held == null) {
      return;
    }
    synchronized (this) {
      Map<Request, Held> table = table();
      Held buffers = table.remove(request);
      held = table.isEmpty() ? null : table;
      if (buffers != null) {
        buffers.release();
      }
    }
  }

  /** Releases the replies that have been copied, as those in a push are, and need no buffer. */
  void releaseCopied() {
    if (held == null) {
      return;
    }
    synchronized (this) {
      Map<Request, Held> table = held;
      if (table != null) {
        table.forEach((request, buffers) -> buffers.releaseCopied(request));
      }
    }
  }

  /**
   * Releases what an answered request has been given since. Its handler may be about to push those
   * strings, so they keep copies.
   */
  synchronized void releaseLate(Request request) {
    Held buffers = table().get(request);
    try {
      if (buffers != null) {
        buffers.replies.forEach(reply -> reply.view.asBytes());
      }
    } finally {
      release(request);
    }
  }

  /** Releases everything, and takes no more replies. */
  synchronized void close() {
    closed = true;
    Map<Request, Held> table = held;
    held = null;
    if (table != null) {
      table.values().forEach(Held::release);
    }
  }

  private Map<Integer, ByteBuf> argumentsOf(Request request) {
    Map<Request, Held> table = held;
    Held buffers = table == null ? null : table.get(request);
    return buffers == null ? Map.of() : buffers.arguments;
  }

  private Map<Request, Held> table() {
    Map<Request, Held> table = held;
    if (table == null) {
      table = new HashMap<>(4);
      held = table;
    }
    return table;
  }
}
