package io.reactorrdma.server.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import io.reactorrdma.resp.internal.Inflow;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Operators;

/**
 * The elements that a caller sends to one call's handler. The caller is given no more credit than
 * the handler has asked for, so nothing waits here. Owned by the connection's event loop; the
 * handler may subscribe, request and cancel on any thread.
 */
public final class Upload {
  /** A subscriber, and the form in which it wants an element that came as an array or a buffer. */
  private record Receiver<T>(FluxSink<T> sink, Function<Object, T> convert) {
    void deliver(Object element) {
      sink.next(convert.apply(element));
    }
  }

  private final long id;
  private final Consumer<Upload> onChange;
  private final Inflow inflow = new Inflow();
  private volatile @Nullable Receiver<?> receiver;
  private volatile boolean cancelled;

  /** Written under the lock, which orders it with a subscription. */
  private volatile boolean ended;

  private boolean completed;

  /** Takes what has the loop call {@link #nextFrame}, from any thread. */
  public Upload(long id, Consumer<Upload> onChange) {
    this.id = id;
    this.onChange = onChange;
  }

  public Flux<byte[]> arrays() {
    return elements(element -> element instanceof ByteBuf held ? copy(held) : (byte[]) element);
  }

  public Flux<ByteBuf> buffers() {
    return elements(
        element ->
            element instanceof ByteBuf held ? held : Unpooled.wrappedBuffer((byte[]) element));
  }

  /** Returns the credit or the cancel that the caller is owed, if any. */
  public @Nullable RespValue nextFrame() {
    if (ended) {
      return null;
    } else if (cancelled) {
      end(false);
      return CallFrames.frame(CallFrames.UPLOAD_CANCEL, id, RespValue.nil());
    }
    long credit = inflow.takeCredit();
    return credit == 0
        ? null
        : CallFrames.frame(CallFrames.UPLOAD_MORE, id, RespValue.integer(credit));
  }

  /** Takes over an array or a buffer, and returns false if the caller had no credit for it. */
  public boolean onElement(Object element) {
    boolean allowed = inflow.onElement();
    Receiver<?> current = receiver;
    if (allowed && !ended && !cancelled && current != null) {
      current.deliver(element);
    } else {
      ReferenceCountUtil.release(element);
    }
    return allowed;
  }

  /** Ends the subscriber, with an error unless the caller has sent everything. */
  public void end(boolean complete) {
    Receiver<?> current;
    synchronized (this) {
      if (ended) {
        return;
      }
      ended = true;
      completed = complete;
      current = receiver;
    }
    if (current != null && !cancelled) {
      signalEnd(current.sink, complete);
    }
  }

  private <T> Flux<T> elements(Function<Object, T> convert) {
    return Flux.<T>create(sink -> subscribe(new Receiver<>(sink, convert)))
        .contextWrite(context -> Operators.enableOnDiscard(context, ReferenceCountUtil::release));
  }

  private void subscribe(Receiver<?> subscriber) {
    boolean first;
    boolean late;
    boolean complete;
    synchronized (this) {
      first = receiver == null;
      late = ended;
      complete = completed;
      if (first) {
        receiver = subscriber;
      }
    }
    if (!first) {
      subscriber.sink.error(new IllegalStateException("An upload can be subscribed to only once"));
    } else if (late) {
      signalEnd(subscriber.sink, complete);
    } else {
      subscriber.sink.onCancel(this::onCancel).onRequest(this::onRequest);
    }
  }

  private void onRequest(long count) {
    if (inflow.onRequest(count)) {
      onChange.accept(this);
    }
  }

  private void onCancel() {
    cancelled = true;
    onChange.accept(this);
  }

  private static void signalEnd(FluxSink<?> sink, boolean complete) {
    if (complete) {
      sink.complete();
    } else {
      sink.error(new CancellationException("The call ended before its upload was complete"));
    }
  }

  private static byte[] copy(ByteBuf buffer) {
    try {
      return ByteBufUtil.getBytes(buffer);
    } finally {
      buffer.release();
    }
  }
}
