package io.reactorrdma.internal.loop;

import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.netty.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a callback on an epoll loop while a descriptor, which it does not own, is readable. */
public final class DescriptorWatch implements EpollIoHandle {
  private static final Logger log = LoggerFactory.getLogger(DescriptorWatch.class);

  private final EventLoop loop;
  private final FileDescriptor descriptor;
  private final Runnable onReadable;
  private @Nullable IoRegistration registration;

  private DescriptorWatch(EventLoop loop, int descriptor, Runnable onReadable) {
    this.loop = loop;
    this.descriptor = new FileDescriptor(descriptor);
    this.onReadable = onReadable;
  }

  public static DescriptorWatch start(EventLoop loop, int descriptor, Runnable onReadable) {
    return start(loop, descriptor, EpollIoOps.EPOLLIN, onReadable);
  }

  public static DescriptorWatch start(
      EventLoop loop, int descriptor, EpollIoOps events, Runnable onReadable) {
    DescriptorWatch watch = new DescriptorWatch(loop, descriptor, onReadable);
    Loops.run(loop, () -> watch.register(events));
    return watch;
  }

  private void register(EpollIoOps events) {
    // On the loop itself, registration finishes before it returns.
    Future<IoRegistration> result = ((IoEventLoop) loop).register(this);
    if (!result.isSuccess()) {
      log.error("Cannot watch an RDMA descriptor; check fs.epoll.max_user_watches", result.cause());
      return;
    }
    registration = result.getNow();
    registration.submit(events);
  }

  @Override
  public FileDescriptor fd() {
    return descriptor;
  }

  @Override
  public void handle(IoRegistration registration, IoEvent event) {
    onReadable.run();
  }

  @Override
  public void close() {
    Loops.run(
        loop,
        () -> {
          if (registration != null) {
            registration.cancel();
          }
        });
  }
}
