package io.reactorrdma.verbs.disni.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.loop.DescriptorWatch;
import io.reactorrdma.internal.loop.IoHandlers;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.CompletionSink;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An {@code ibv_cq} with a completion channel of its own. Its state belongs to its I/O loop. */
final class DisniCompletionQueue implements CompletionQueue {
  final long handle;

  /** Where this queue's queue pairs lay out what they post. They share a loop, so one will do. */
  final Records posted = Records.forPosting();

  private final Records polled = Records.forPolling();
  private final DisniProvider provider;
  private final EventLoop loop;
  private final DisniVerbs.Handle channel;
  private final int descriptor;
  private final DisniVerbs.Handle queue;

  private @Nullable DescriptorWatch watch;
  private @Nullable Runnable onEvent;
  private boolean armed;
  private Counters.@Nullable Tally tally;

  DisniCompletionQueue(DisniDevice device, EventLoop loop, int entries, int vector)
      throws IOException {
    this.provider = device.provider;
    this.loop = loop;
    // The records have come first: if there is no memory for them, nothing is left to destroy.
    this.channel = NativeLibrary.verbs().createCompletionChannel(device.context);
    try {
      this.descriptor =
          (int) Errors.check(Native.completionDescriptor(channel.address()), "watch completions");
      this.queue =
          NativeLibrary.verbs().createCompletionQueue(device.context, channel, entries, vector);
    } catch (IOException e) {
      Errors.release("a completion channel", channel::destroy);
      throw new RdmaException(e.getMessage() + Errors.memlockAdvice(), e);
    }
    this.handle = queue.address();
    provider.tracker().opened(ResourceTracker.Kind.COMPLETION_QUEUE);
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
    int count = polled.poll(handle);
    if (count > 0) {
      countNativeCall();
      polled.report(count, sink);
    }
    return count;
  }

  @Override
  public void close() {
    provider.tracker().closed(ResourceTracker.Kind.COMPLETION_QUEUE);
    Errors.release("a completion queue", queue::destroy);
    Errors.release("a completion channel", channel::destroy);
  }
}
