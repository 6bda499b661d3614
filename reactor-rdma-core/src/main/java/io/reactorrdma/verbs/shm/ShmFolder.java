package io.reactorrdma.verbs.shm;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.reactorrdma.internal.SharedNames;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaUnavailableException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This process's files. Owned by the control thread.
 *
 * <pre>
 * /dev/shm/reactor-rdma-UID/    owner-only
 *   lock                        held while names here change
 *   NETWORK-PORT@ADDRESS        a listener's socket, in one network namespace
 *   process-NAME/
 *     alive                     a socket that answers while the process lives
 *     queue-N, region-KEY       mapped by this process and its peers
 *     region-KEY.data           the bytes of a region of over 1 GiB
 * </pre>
 *
 * Nothing here depends on a process's id, and a socket answers across namespaces. So processes of
 * any network and PID namespaces can share the folder, and sweep up after each other.
 */
final class ShmFolder {
  static final String ROOT_PROPERTY = "reactor.rdma.shm.dir";

  private static final Logger log = LoggerFactory.getLogger(ShmFolder.class);
  private static final String PROCESS_PREFIX = "process-";
  private static final String ALIVE = "alive";
  private static final int LOCK_ATTEMPTS = 1000;

  private final Path root;
  private final long name = ThreadLocalRandom.current().nextLong();
  private final Path own;
  private final String network = networkNamespace();
  private final Set<Path> listeners = ConcurrentHashMap.newKeySet();

  private final EventLoop control;
  private final Thread exitHook = new Thread(this::removeOwn, "reactor-rdma-shm-exit");
  private volatile boolean removed;
  private @Nullable Channel alive;

  private ShmFolder(Path root, EventLoop control) {
    this.root = root;
    this.own = folderOf(name);
    this.control = control;
  }

  static ShmFolder create(EventLoop control) throws IOException {
    ShmFolder folder = new ShmFolder(sharedRoot(), control);
    folder.makeOwn();
    try {
      Runtime.getRuntime().addShutdownHook(folder.exitHook);
    } catch (IllegalStateException e) {
      log.debug("The JVM is exiting, so the next process will sweep {}", folder.own, e);
    }
    return folder;
  }

  private void makeOwn() throws IOException {
    try (FileChannel lock = lock()) {
      sweep();
      Files.createDirectories(own);
      alive = Sockets.listen(control, own.resolve(ALIVE), Channel::close);
    }
  }

  /**
   * Makes the folder again if someone has deleted it, as systemd does at a logout. It keeps its
   * name, by which the peers of open connections look for regions that are registered later.
   */
  void restoreIfDeleted() throws IOException {
    if (!Files.exists(own.resolve(ALIVE))) {
      // Files made after the exit hook has run are left for the next process to sweep.
      if (!removed) {
        log.warn(
            "{} was deleted, and is being made again. If a logout did that, set RemoveIPC=no in logind.conf, or name another folder with -D{}",
            own,
            ROOT_PROPERTY);
      }
      requireNonNull(alive).close();
      rootIn(requireNonNull(root.getParent()));
      makeOwn();
    }
  }

  /** Removes this process's files, none of which may be in use. */
  void close() {
    requireNonNull(alive).close();
    removeOwn();
    try {
      Runtime.getRuntime().removeShutdownHook(exitHook);
    } catch (IllegalStateException e) {
      log.debug("The JVM is exiting, and will run the hook to no effect", e);
    }
  }

  /** Returns the folder that this user's processes share, having made sure it is theirs alone. */
  static Path sharedRoot() throws IOException {
    Path memory = Path.of("/dev/shm");
    return rootIn(
        Path.of(
            System.getProperty(
                ROOT_PROPERTY, Files.isDirectory(memory) ? memory.toString() : "/tmp")));
  }

  private static Path rootIn(Path parent) throws IOException {
    try {
      // The owner of a new file is who we are, even with no entry in the password file.
      Path probe = Files.createTempFile(parent, "reactor-rdma", null);
      var self = Files.getOwner(probe);
      // Not the user's name, which differs between images.
      String uid = Integer.toUnsignedString((int) Files.getAttribute(probe, "unix:uid"));
      Files.delete(probe);
      Path root = parent.resolve(SharedNames.reactor("-rdma-" + uid)).toAbsolutePath();
      var ownerOnly = PosixFilePermissions.fromString("rwx------");
      Files.createDirectories(root, PosixFilePermissions.asFileAttribute(ownerOnly));
      var found = Files.readAttributes(root, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      if (!found.isDirectory()
          || !found.owner().equals(self)
          || !found.permissions().equals(ownerOnly)) {
        throw new IOException(root + " is not a folder of this user's with mode 700: remove it");
      }
      return root;
    } catch (IOException | UnsupportedOperationException e) {
      throw new RdmaUnavailableException(
          RdmaUnavailableException.Reason.FOLDER,
          "The shm provider cannot use %s (%s)".formatted(parent, e),
          "-D" + ROOT_PROPERTY + " names another folder",
          e);
    }
  }

  /** Any thread: returns whether the process has removed its files, as it does when it exits. */
  boolean isRemoved() {
    return removed;
  }

  long name() {
    return name;
  }

  Path root() {
    return root;
  }

  /** Returns the name of a listener's socket in {@link #root}. The host may be a glob. */
  String listenerName(int port, String host) {
    return network + "-" + port + "@" + host;
  }

  /**
   * Returns a name that no other living network namespace has. One that has ended can pass its name
   * on, but its sockets no longer answer. Where there is no {@code /proc}, there is one name.
   */
  private static String networkNamespace() {
    try {
      return Long.toHexString((long) Files.getAttribute(Path.of("/proc/self/ns/net"), "unix:ino"));
    } catch (IOException absent) {
      return "0";
    }
  }

  /** Returns the name that a listener's socket has for a moment, before it takes its port's. */
  Path newSocket() {
    return own.resolve("new");
  }

  Path queueFile(long process, int number) {
    return folderOf(process).resolve("queue-" + Integer.toHexString(number));
  }

  Path regionFile(long process, int key) {
    return folderOf(process).resolve("region-" + Integer.toHexString(key));
  }

  private Path folderOf(long process) {
    return root.resolve(PROCESS_PREFIX + Long.toHexString(process));
  }

  /** Returns the sockets to delete if the JVM exits while they are open. Thread-safe. */
  Set<Path> listeners() {
    return listeners;
  }

  /** Takes the lock on the root's names. Closing the result releases it. */
  FileChannel lock() throws IOException {
    FileChannel file =
        FileChannel.open(root.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    try {
      for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (tryLock(file)) {
          return file;
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
      }
      throw new RdmaException("A stopped process holds the lock in " + root + ": resume or end it");
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  private static boolean tryLock(FileChannel file) throws IOException {
    try {
      return file.tryLock() != null;
    } catch (OverlappingFileLockException e) {
      return false; // A copy of this class in another class loader has it.
    }
  }

  /** Removes what killed processes left behind. */
  private void sweep() throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(root)) {
      for (Path entry : entries) {
        String entryName = entry.getFileName().toString();
        if (entryName.startsWith(PROCESS_PREFIX) && !Sockets.answers(entry.resolve(ALIVE))) {
          removeFolder(entry);
        } else if (entryName.contains("@") && !Sockets.answers(entry)) {
          remove(entry);
        }
      }
    }
  }

  private void removeOwn() {
    removed = true;
    for (Path listener : List.copyOf(listeners)) {
      if (listeners.remove(listener)) {
        remove(listener);
      }
    }
    removeFolder(own);
  }

  private static void removeFolder(Path folder) {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      files.forEach(ShmFolder::remove);
      Files.delete(folder);
    } catch (IOException e) {
      log.debug("Cannot remove {}", folder, e);
    }
  }

  static void remove(Path file) {
    try {
      if (Files.isSymbolicLink(file)) {
        Files.deleteIfExists(Files.readSymbolicLink(file)); // A region on huge pages.
      }
      Files.deleteIfExists(file);
    } catch (IOException e) {
      log.warn("Cannot remove {}", file, e);
    }
  }
}
