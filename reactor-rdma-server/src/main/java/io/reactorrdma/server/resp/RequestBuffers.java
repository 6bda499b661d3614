package io.reactorrdma.server.resp;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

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

  /** Changed under the lock. A small request only sees, without the lock, that it is empty. */
  private final Map<Request, Held> held = new ConcurrentHashMap<>(2);

  private boolean closed;

  /** Takes over the arguments of a request that has just been read. */
  synchronized void addArguments(Request request, Map<Integer, ByteBuf> arguments) {
    held.put(request, new Held(arguments));
  }

  /** Gives a frame's arguments to the call inside it, whose words start at {@code first}. */
  void moveArguments(Request frame, Request call, int first) {
    if (!held.isEmpty()) {
      synchronized (this) {
        Held buffers = held.remove(frame);
        if (buffers != null) {
          Map<Integer, ByteBuf> moved = new HashMap<>();
          buffers.arguments.forEach((index, buffer) -> moved.put(index - first, buffer));
          addArguments(call, moved);
        }
      }
    }
  }

  /** Takes over a buffer for a request's reply, or returns false if the client has gone. */
  synchronized boolean addReply(Request request, RespValue.BulkString view, ByteBuf buffer) {
    if (!closed) {
      Held buffers = held.computeIfAbsent(request, r -> new Held(Map.of()));
      List<Reply> replies = buffers.replies;
      if (!replies.isEmpty() && replies.get(replies.size() - 1).view.viewedBuffer() == null) {
        buffers.releaseCopied(request); // It may have been pushed to another client.
      }
      replies.add(new Reply(view, buffer));
    }
    return !closed;
  }

  /** Returns an argument's bytes, which the caller releases. */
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
    return held.isEmpty()
        ? 0
        : argumentsOf(request).values().stream().mapToLong(ByteBuf::readableBytes).sum();
  }

  boolean holds(Request request) {
    return held.containsKey(request);
  }

  /** Releases what a request holds, once its reply has been encoded. */
  void release(Request request) {
    if (!held.isEmpty()) {
      synchronized (this) {
        Held buffers = held.remove(request);
        if (buffers != null) {
          buffers.release();
        }
      }
    }
  }

  /** Releases the replies that have been copied, as those in a push are, and need no buffer. */
  void releaseCopied() {
    if (!held.isEmpty()) {
      synchronized (this) {
        held.forEach((request, buffers) -> buffers.releaseCopied(request));
      }
    }
  }

  /**
   * Releases what an answered request has been given since. Its handler may be about to push those
   * strings, so they keep copies.
   */
  synchronized void releaseLate(Request request) {
    Held buffers = held.get(request);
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
    held.keySet().forEach(this::release);
  }

  private Map<Integer, ByteBuf> argumentsOf(Request request) {
    Held buffers = held.get(request);
    return buffers == null ? Map.of() : buffers.arguments;
  }
}
