package io.reactorrdma.client.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.resp.internal.Outflow;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * The elements that one call sends. It subscribes to them at the server's first credit, so until
 * then the call may move to another instance. It asks for more only as the connection takes them,
 * which bounds its queue. The publisher signals on any thread, and any may {@link #close} it; all
 * else is called on the connection's event loop.
 */
public final class Upload extends BaseSubscriber<Object> {
  /** What {@link #poll} gives after the last element. */
  static final Object END = new Object();

  private final Publisher<?> source;
  private final Context context;
  private final Runnable onReady;
  private final Consumer<Throwable> onFailure;
  private final Outflow outflow = new Outflow();

  /** Arrays and buffers, and then {@link #END}. */
  private final Queue<Object> ready = new ConcurrentLinkedQueue<>();

  /** Whether the loop has been told to poll, so that many elements tell it once. */
  private final AtomicBoolean announced = new AtomicBoolean();

  private volatile boolean subscribed;
  private volatile boolean closed;
  private boolean started;

  public Upload(
      Publisher<?> source, Context context, Runnable onReady, Consumer<Throwable> onFailure) {
    this.source = source;
    this.context = Operators.enableOnDiscard(context, Upload::releaseIfLive);
    this.onReady = onReady;
    this.onFailure = onFailure;
  }

  /** Returns the length of an element that {@link #poll} gave. */
  static int sizeOf(Object element) {
    return element instanceof ByteBuf buffer ? buffer.readableBytes() : ((byte[]) element).length;
  }

  public boolean isStarted() {
    return started;
  }

  /** Takes credit from the server. */
  public void grant(long elements) {
    outflow.grant(elements);
    if (!started && !closed) {
      started = true;
      guarded(() -> source.subscribe(this));
    }
    announce();
  }

  /**
   * Writes the frames of about {@link Outflow#BATCH_BYTES} of elements, and tells whether more may
   * be ready. An element over the server's limit fails the call.
   */
  public boolean writeBatch(RespEncoder encoder, long id, long maxBytes) {
    for (long written = 0; written < Outflow.BATCH_BYTES; ) {
      Object element = poll();
      if (element == null) {
        return false;
      }
      try {
        long sizeBytes = END.equals(element) ? 0 : CallWire.sizeOfElement(element);
        if (sizeBytes > maxBytes) {
          hookOnError(
              new IllegalArgumentException(
                  "An element of %d bytes is over the server's maxRequestBytes, %d; send smaller ones"
                      .formatted(sizeOf(element), maxBytes)));
          return false;
        }
        CallWire.writeUploaded(encoder, id, element);
        written += sizeBytes;
      } finally {
        ReferenceCountUtil.release(element);
      }
    }
    return true;
  }

  /** Returns the next array or buffer, which the caller releases, or {@link #END}, or null. */
  private @Nullable Object poll() {
    Object next = ready.poll();
    if (next == null) {
      askForMore();
      announced.set(false);
      // What came, or may be asked for, since the lines above was not announced.
      askForMore();
      next = ready.poll();
    }
    if (next != null && !END.equals(next)) {
      outflow.onSent(sizeOf(next));
    }
    return next;
  }

  /** Cancels the publisher, and releases what has not been sent. */
  public void close() {
    closed = true;
    Multicast.guarded(this::dispose);
    discard();
  }

  @Override
  public Context currentContext() {
    return context;
  }

  @Override
  protected void hookOnSubscribe(Subscription subscription) {
    subscribed = true;
    announce();
  }

  @Override
  protected void hookOnNext(Object element) {
    Object word = element instanceof ByteBuf ? element : Commands.bytesOf(element);
    if (word == null) {
      throw Commands.unsendable("An element of an upload", element);
    } else if (word instanceof ByteBuf buffer && buffer.refCnt() == 0) {
      throw new IllegalStateException(
          "An element of an upload is a buffer that has been released; the client releases each");
    }
    add(word);
  }

  @Override
  protected void hookOnComplete() {
    add(END);
  }

  @Override
  protected void hookOnError(Throwable error) {
    if (!closed) {
      onFailure.accept(error);
    }
  }

  private void askForMore() {
    long wanted = subscribed ? outflow.takeDemand() : 0;
    if (wanted > 0) {
      guarded(() -> request(wanted));
    }
  }

  /** Reactor lets Errors through, and one caller's must not end the connection. */
  private void guarded(Runnable step) {
    try {
      step.run();
    } catch (Throwable fatal) {
      hookOnError(fatal);
    }
  }

  private void add(Object next) {
    ready.add(next);
    if (closed) {
      discard();
    } else {
      announce();
    }
  }

  private void announce() {
    if (!announced.getAndSet(true)) {
      onReady.run();
    }
  }

  private void discard() {
    for (Object left; (left = ready.poll()) != null; ) {
      ReferenceCountUtil.release(left);
    }
  }

  private static void releaseIfLive(Object dropped) {
    if (dropped instanceof ByteBuf buffer && buffer.refCnt() > 0) {
      buffer.release();
    }
  }
}
