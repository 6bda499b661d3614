package io.reactorrdma.verbs.shm.internal.file;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoop;
import io.reactorrdma.internal.SharedNames;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.shm.internal.socket.Sockets;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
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
public final class ShmFolder {
  static final String ROOT_PROPERTY = "reactor.rdma.shm.dir";

  private static final Logger log = LoggerFactory.getLogger(ShmFolder.class);
  private static final String PROCESS_PREFIX = "process-";
  private static final String ALIVE = "alive";
  private static final int LOCK_ATTEMPTS = 1000;

  private final Path root;
  private final long name = ThreadLocalRandom.current().nextLong();
  private final Path own;

  /** The sockets to delete if the JVM exits while they are open. */
  private final Set<Path> listeners = ConcurrentHashMap.newKeySet();

  private final EventLoop control;
  private final Thread exitHook = new Thread(this::removeOwn, "reactor-rdma-shm-exit");
  private volatile boolean removed;
  private @Nullable Channel alive;

  // A random start keeps a key meant for another process from happening to work here.
  private int lastNumber = ThreadLocalRandom.current().nextInt();

  public ShmFolder(EventLoop control) throws IOException {
    this.root = sharedRoot();
    this.own = folderOf(name);
    this.control = control;
    makeOwn();
    try {
      Runtime.getRuntime().addShutdownHook(exitHook);
    } catch (IllegalStateException e) {
      log.debug("The JVM is exiting, so the next process will sweep {}", own, e);
    }
  }

  private void makeOwn() throws IOException {
    try (FileChannel lock = lock()) {
      sweep();
      Files.createDirectories(own);
      alive = bind(own.resolve(ALIVE), Channel::close);
    }
  }

  /**
   * Makes the folder again if someone has deleted it, as systemd does at a logout. It keeps its
   * name, by which the peers of open connections look for regions that are registered later.
   */
  public void restoreIfDeleted() throws IOException {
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
  public void close() {
    requireNonNull(alive).close();
    removeOwn();
    try {
      Runtime.getRuntime().removeShutdownHook(exitHook);
    } catch (IllegalStateException e) {
      log.debug("The JVM is exiting, and will run the hook to no effect", e);
    }
  }

  /** Returns the folder that this user's processes share, having made sure it is theirs alone. */
  public static Path sharedRoot() throws IOException {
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
  public boolean isRemoved() {
    return removed;
  }

  public long name() {
    return name;
  }

  public Path root() {
    return root;
  }

  /**
   * Returns a number for a key, a domain or a queue: unique in this folder, and never 0. A file may
   * be about to take it, so this first {@linkplain #restoreIfDeleted restores the folder}.
   */
  public int newNumber() throws IOException {
    restoreIfDeleted();
    return ++lastNumber == 0 ? ++lastNumber : lastNumber;
  }

  public Path queueFile(long process, int number) {
    return folderOf(process).resolve("queue-" + Integer.toHexString(number));
  }

  public Path regionFile(long process, int key) {
    return folderOf(process).resolve("region-" + Integer.toHexString(key));
  }

  private Path folderOf(long process) {
    return root.resolve(PROCESS_PREFIX + Long.toHexString(process));
  }

  /** Listens under a name in the {@link #root}, whose {@link #lock} the caller holds. */
  public Channel listen(Path path, Consumer<Channel> onAccepted) throws IOException {
    // Netty deletes the name that a socket was bound to as it closes the socket. By then the port's
    // name may be another process's, so the socket is bound to a private name and then moved.
    Path unnamed = own.resolve("new");
    Channel listener = bind(unnamed, onAccepted);
    try {
      Files.move(unnamed, path, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      listener.close();
      throw e;
    }
    listeners.add(path);
    return listener;
  }

  /** Any thread: undoes {@link #listen}'s claim on a name, and returns whether there was one. */
  public boolean disown(Path listener) {
    return listeners.remove(listener);
  }

  private Channel bind(Path path, Consumer<Channel> onAccepted) throws IOException {
    ChannelFuture bound = Sockets.listen(control, path, onAccepted);
    if (!bound.isSuccess()) {
      bound.channel().close();
      throw new RdmaException(
          "Cannot listen on %s (%s). -D%s names another, shorter folder"
              .formatted(path, bound.cause(), ROOT_PROPERTY),
          bound.cause());
    }
    return bound.channel();
  }

  /** Takes the lock on the root's names. Closing the result releases it. */
  public FileChannel lock() throws IOException {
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
    listeners.stream().filter(this::disown).forEach(ShmFolder::remove);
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

  /** Returns text that tells a file from another that takes its path, or null if there is none. */
  public static @Nullable String identityOf(Path file) {
    try {
      return String.valueOf(Files.readAttributes(file, BasicFileAttributes.class).fileKey());
    } catch (IOException absent) {
      return null;
    }
  }

  public static void remove(Path file) {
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
