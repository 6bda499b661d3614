package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.internal.library.BundledLibrary;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The calls that DiSNI lacks, on DiSNI's own handles. Each that can fail returns a negated error
 * number. Addresses are {@link SocketAddresses} bytes.
 */
final class Native {
  // Ways to map a file.
  static final int PERSISTENT = 0;
  static final int SHARED_WRITABLE = 1;
  static final int SHARED_READABLE = 2;
  static final int PRIVATE_READABLE = 3;

  private Native() {}

  /** A {@link BundledLibrary.Binder}. */
  static native void bindMethod(Class<?> type, String name, String descriptor, String symbol);

  /** Lets DiSNI's own {@code System.loadLibrary} find this library, and returns whether it can. */
  static native boolean standInForLibdisni();

  static native String errorText(int errorNumber);

  /** Returns RLIMIT_MEMLOCK in bytes, or the largest long if there is no limit. */
  static native long memlockLimit();

  /** Returns whether the calling thread has a CAP_IPC_LOCK that lets it pass this limit. */
  static native boolean mayIgnoreMemlock(long limit);

  /** Sets RLIMIT_MEMLOCK, and drops the calling thread's CAP_IPC_LOCK. */
  static native int enforceMemlock(long bytes);

  /**
   * Returns the names, with commas, of the devices that have reliable connections, or the others.
   */
  static native String deviceNames(boolean connected);

  /** Returns a list of the devices, opening none. It keeps their handles valid. */
  static native long listDevices();

  static native void freeDevices(long list);

  /**
   * Has librdmacm close the devices that have gone and open all others. Returns a list of its
   * contexts, which keeps them valid, or 0.
   */
  static native long listSharedContexts();

  static native void freeSharedContexts(long list);

  /** Returns the handles in either kind of list. */
  static native long[] entries(long list);

  static native long deviceOf(long context);

  /** Returns the numbers of a context's two descriptors, for {@link #abandonDevice}. */
  static native long descriptorsOf(long context);

  /**
   * Ends the kernel's side of librdmacm's context for a removed device, if it still has one, and
   * leaves librdmacm's side valid. {@code own} is our context for that device.
   */
  static native int abandonDevice(long own, long sharedDescriptors);

  static native long openContext(long device);

  static native int closeContext(long context);

  static native String deviceName(long device);

  /** Fills in the MTU and whether the link is Ethernet, and returns the state; null on failure. */
  static native @Nullable String queryPort(long context, int number, int[] fields);

  /** Makes the device's event descriptor non-blocking, and returns it. */
  static native int asyncDescriptor(long context);

  /** Takes and acknowledges an event, fills in its handle or port number, and returns its type. */
  static native int nextAsyncEvent(long context, long[] element);

  static native String asyncEventText(int type);

  /** Creates a window of type 2, and fills in the key for its first bind. */
  static native long createWindow(long domain, int[] key);

  static native int destroyWindow(long window);

  static native long createSharedQueue(long domain, int depth);

  static native int destroySharedQueue(long queue);

  /**
   * Fills in what the device says of itself, and what making and destroying a few objects shows, in
   * the order of {@link DeviceAttributes}. No inline size over {@code wantedInline} is tried.
   */
  static native int queryDevice(long context, int wantedInline, int[] fields);

  /** Makes the event channel non-blocking, and returns its descriptor. */
  static native int eventDescriptor(long channel);

  static native long createId(long channel);

  /**
   * Takes and acknowledges one event, and returns the length of its private data. The fields are:
   * identifier, listener, type, status, reads in flight inward and outward.
   */
  static native int nextEvent(long channel, long[] fields, byte[] privateData);

  static native int bind(long id, byte[] local);

  /** Listens as DiSNI does, but gives the error as a number. */
  static native int listen(long id, int backlog);

  static native int resolveAddress(long id, byte[] remote, int timeoutMs);

  static native void address(long id, boolean remote, byte[] out);

  /** Returns the identifier's device context, or 0 if it has none yet. */
  static native long context(long id);

  static native int setTrafficClass(long id, int trafficClass);

  /** Keeps an IPv6 wildcard from taking IPv4 too. */
  static native int keepToFamily(long id);

  /** Connects or accepts, naming a queue pair that the connection manager does not own. */
  static native int offer(
      long id,
      boolean accept,
      long queuePair,
      int readsIn,
      int readsOut,
      int retries,
      int rnrRetries,
      byte[] privateData);

  /** Answers CONNECT_RESPONSE, which completes the connection. */
  static native int establish(long id);

  static native int reject(long id, byte[] privateData);

  /** Creates a queue pair in the INIT state, and fills in its number and its inline size. */
  static native long createQueuePair(
      long id,
      long domain,
      long queue,
      long sharedQueue,
      int sendDepth,
      int receiveDepth,
      int maxInline,
      int pieces,
      int[] granted);

  /** Moves a queue pair from INIT to ready-to-send. */
  static native int makeReady(
      long id,
      long queuePair,
      int readsIn,
      int readsOut,
      int retries,
      int rnrRetries,
      int trafficClass,
      int ackTimeoutCode,
      int leastAckTimeoutCode);

  /** Fills in the first six components of a {@code QueuePairSpec}. */
  static native int queryQueuePair(long queuePair, int[] fields);

  static native int failQueuePair(long queuePair);

  static native int destroyQueuePair(long queuePair);

  /** Maps zeroed pages that no child inherits. */
  static native long mapMemory(long length, int alignment, boolean huge);

  /**
   * Maps the start of a file, whose path ends in a zero byte, in whole pages of the file's own
   * size. It fills in the length of those pages.
   */
  static native long mapFile(byte[] file, long size, int alignment, int how, long[] mappedBytes);

  static native void unmapMemory(long address, long length);

  /** Frees the pages of a mapping, and leaves its addresses valid, with zeros at them. */
  static native void blankMemory(long address, long length);

  static native long addressOf(ByteBuffer direct);

  static native ByteBuffer wrapMemory(long address, int length);

  /** Registers memory, and fills in the local key and the remote key. */
  static native long registerMemory(long domain, long address, long length, int access, int[] keys);

  /** Makes the completion channel non-blocking, and returns its descriptor. */
  static native int completionDescriptor(long channel);

  /** Takes and acknowledges one event, and returns whether there was one. */
  static native boolean takeCompletionEvent(long channel);

  /** Posts the {@link Records} at an address. */
  static native int postSends(long queuePair, long records, int count);

  static native int postReceives(long queue, boolean shared, long records, int count);

  /** Returns how many {@link Records} it filled in. */
  static native int poll(long queue, long records);

  static native int arm(long queue);
}
