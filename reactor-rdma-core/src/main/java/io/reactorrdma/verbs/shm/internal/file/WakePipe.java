package io.reactorrdma.verbs.shm.internal.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.EventLoop;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.reactorrdma.internal.loop.DescriptorWatch;
import io.reactorrdma.internal.memory.ProcessLimit;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A named pipe that wakes one loop, at half the cost of a socket: epoll reports each write as an
 * edge, so the loop need not read. Opened and closed by the control thread.
 */
public final class WakePipe {
  private static final Logger log = LoggerFactory.getLogger(WakePipe.class);

  /** Linux 5.5 to 5.13 may report a write only if the pipe was empty. */
  private static final boolean REPORTS_EACH_WRITE =
      !System.getProperty("os.version").matches("5\\.([5-9]|1[0-3])\\..*");

  private static final int WAKE_UPS_PER_READ = 256;

  /** What is written and read, whose content means nothing. */
  private static final ByteBuffer BYTES = ByteBuffer.allocateDirect(64 * 1024);

  private final FileDescriptor descriptor;
  private final @Nullable Path own;
  private int wakeUps;

  private WakePipe(int descriptor, @Nullable Path own) {
    this.descriptor = new FileDescriptor(descriptor);
    this.own = own;
    ProcessLimit.DESCRIPTORS.add(1);
  }

  /** Opens the pipe of a file, having made it if the file is ours. Returns null if it cannot. */
  public static @Nullable WakePipe beside(MappedFile file) {
    if (!REPORTS_EACH_WRITE
        || !Epoll.isAvailable()
        || !ProcessLimit.DESCRIPTORS.hasRoom(1)
        || !ShmLibrary.load()) {
      return null;
    }
    Path path = Path.of(file.path + ".pipe");
    int descriptor = ShmLibrary.openPipe((path + "\0").getBytes(UTF_8), file.ours);
    return descriptor < 0 ? null : new WakePipe(descriptor, file.ours ? path : null);
  }

  /** Any thread: returns whether the wake-up has been sent. */
  public boolean wake() {
    try {
      return descriptor.write(BYTES, 0, 1) == 1;
    } catch (IOException e) {
      log.debug("Cannot write to an shm pipe", e);
      return false;
    }
  }

  /** Runs {@code onWakeUp} on an epoll loop at each wake-up, until the result is closed. */
  public DescriptorWatch watch(EventLoop loop, Runnable onWakeUp) {
    return DescriptorWatch.start(
        loop,
        descriptor.intValue(),
        EpollIoOps.EPOLLIN.with(EpollIoOps.EPOLLET),
        () -> {
          if (++wakeUps % WAKE_UPS_PER_READ == 0) {
            empty();
          }
          onWakeUp.run();
        });
  }

  private void empty() {
    try {
      descriptor.read(BYTES, 0, BYTES.capacity());
    } catch (IOException e) {
      log.debug("Cannot read an shm pipe", e); // When it is full, senders use their sockets.
    }
  }

  public void close() {
    ProcessLimit.DESCRIPTORS.add(-1);
    if (own != null) {
      ShmFolder.remove(own);
    }
    try {
      descriptor.close();
    } catch (IOException e) {
      log.debug("Cannot close an shm pipe", e);
    }
  }
}
