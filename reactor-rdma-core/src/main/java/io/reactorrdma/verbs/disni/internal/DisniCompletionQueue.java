package io.reactorrdma.verbs.disni.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.loop.DescriptorWatch;
import io.reactorrdma.internal.loop.IoHandlers;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.CompletionSink;
import io.reactorrdma.verbs.internal.Opcode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An {@code ibv_cq} with a completion channel of its own. Its state belongs to its I/O loop. */
final class DisniCompletionQueue implements CompletionQueue {
  private static final Opcode[] OPCODES = Opcode.values();

  /** Where this queue's queue pairs lay out what they post. They share a loop, so one will do. */
  final Records postRecords;

  private final Records polled;
  private final DisniProvider provider;
  private final EventLoop loop;
  private final DisniVerbs.Handle channel;
  private final int descriptor;
  private final DisniVerbs.Handle queue;
  private final long handle;

  private @Nullable DescriptorWatch watch;
  private @Nullable Runnable onEvent;
  private boolean armed;
  private Counters.@Nullable Tally tally;

  DisniCompletionQueue(
      DisniProvider provider,
      EventLoop loop,
      DisniVerbs.Handle channel,
      int descriptor,
      DisniVerbs.Handle queue,
      Records postRecords,
      Records polled) {
    this.postRecords = postRecords;
    this.polled = polled;
    this.provider = provider;
    this.loop = loop;
    this.channel = channel;
    this.descriptor = descriptor;
    this.queue = queue;
    this.handle = queue.address();
    provider.tracker().opened(ResourceTracker.Kind.COMPLETION_QUEUE);
  }

  long handle() {
    return handle;
  }

  /** I/O loop: counts a call on this queue or on one of its queue pairs. */
  void countNativeCall() {
    if (tally == null) {
      tally = provider.tracker().counters().mine();
    }
    tally.add(Count.NATIVE_CALLS, 1);
  }

  @Override
  public void watch(Runnable onEvent) {
    this.onEvent = onEvent;
    Runnable fired = this::fired;
    watch =
        DescriptorWatch.start(
            IoHandlers.watcher(loop, provider.control()),
            descriptor,
            () -> {
              if (Native.takeCompletionEvent(channel.address())) {
                Loops.run(loop, fired);
              }
            });
  }

  private void fired() {
    armed = false;
    countNativeCall();
    if (onEvent != null) {
      onEvent.run();
    }
  }

  @Override
  public void unwatch() {
    onEvent = null;
    if (watch != null) {
      watch.close();
      watch = null;
    }
  }

  @Override
  public void arm() throws IOException {
    if (!armed) {
      countNativeCall();
      Errors.check(Native.arm(handle), "arm the completion queue");
      armed = true;
    }
  }

  @Override
  public int poll(CompletionSink sink) throws IOException {
    int count =
        (int) Errors.check(Native.poll(handle, polled.address), "poll the completion queue");
    if (count > 0) {
      countNativeCall();
    }
    for (int at = 0; at < count * Native.COMPLETION_WORDS; at += Native.COMPLETION_WORDS) {
      long outcome = polled.get(at + 1);
      long payload = polled.get(at + 2);
      sink.onCompletion(
          polled.get(at),
          status((int) outcome >>> 8),
          OPCODES[(int) outcome & 0xff],
          (int) (payload >>> 32),
          (int) payload,
          (int) (outcome >>> 32));
    }
    return count;
  }

  /** Translates {@code enum ibv_wc_status}. */
  private static CompletionStatus status(int code) {
    return switch (code) {
      case 0 -> CompletionStatus.SUCCESS;
      case 1 -> CompletionStatus.LOCAL_LENGTH_ERROR;
      case 2 -> CompletionStatus.LOCAL_OPERATION_ERROR;
      case 4, 8 -> CompletionStatus.LOCAL_PROTECTION_ERROR;
      case 5 -> CompletionStatus.FLUSHED;
      case 9 -> CompletionStatus.REMOTE_INVALID_REQUEST;
      case 10 -> CompletionStatus.REMOTE_ACCESS_ERROR;
      case 11 -> CompletionStatus.REMOTE_OPERATION_ERROR;
      case 12 -> CompletionStatus.RETRY_EXCEEDED;
      case 13 -> CompletionStatus.RNR_RETRY_EXCEEDED;
      default -> CompletionStatus.DEVICE_ERROR;
    };
  }

  @Override
  public void close() {
    provider.tracker().closed(ResourceTracker.Kind.COMPLETION_QUEUE);
    Errors.release("a completion queue", queue::destroy);
    Errors.release("a completion channel", channel::destroy);
  }
}
