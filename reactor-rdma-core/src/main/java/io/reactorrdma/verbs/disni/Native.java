package io.reactorrdma.verbs.disni;

import com.ibm.disni.verbs.impl.NatObject;
import java.nio.ByteBuffer;

/**
 * The calls that DiSNI lacks, on DiSNI's own handles. Each that can fail returns a negated error
 * number. Addresses are {@link SocketAddresses} bytes.
 */
final class Native {
  static final int SEND_WORDS = 6;
  static final int RECEIVE_WORDS = 3;
  static final int COMPLETION_WORDS = 3;

  private Native() {}

  /** Returns the native pointer behind one of DiSNI's objects. */
  static long handle(Object object) {
    return ((NatObject) object).getObjId();
  }

  static native String errorText(int errorNumber);

  /** Returns RLIMIT_MEMLOCK in bytes, or the largest long if there is no limit. */
  static native long memlockLimit();

  static native int deviceCount();

  /**
   * Fills in: the most completion entries, the deepest queue, the number of completion vectors, and
   * the most reads in flight inward and outward.
   */
  static native int queryDevice(long context, int[] limits);

  /** Makes the event channel non-blocking, and returns its descriptor. */
  static native int eventDescriptor(long channel);

  static native long createId(long channel);

  /**
   * Takes and acknowledges one event, and returns the length of its private data. The fields are:
   * identifier, listener, type, status, reads in flight inward and outward.
   */
  static native int nextEvent(long channel, long[] fields, byte[] privateData);

  static native int bind(long id, byte[] local);

  static native int resolveAddress(long id, byte[] remote, int timeoutMs);

  static native void address(long id, boolean remote, byte[] out);

  /** Returns the identifier's device context, or 0 if it has none yet. */
  static native long context(long id);

  static native int setTrafficClass(long id, int trafficClass);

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

  /** Creates a queue pair in the INIT state. */
  static native long createQueuePair(
      long id, long domain, long queue, int sendDepth, int receiveDepth, int maxInline);

  /** Moves a queue pair from INIT to ready-to-send. */
  static native int makeReady(
      long id,
      long queuePair,
      int readsIn,
      int readsOut,
      int retries,
      int rnrRetries,
      int trafficClass);

  /** Fills in the five components of a {@code QueuePairSpec}. */
  static native int queryQueuePair(long queuePair, int[] fields);

  static native int failQueuePair(long queuePair);

  static native int destroyQueuePair(long queuePair);

  /** Maps zeroed pages that a child process does not inherit. */
  static native long mapMemory(int length);

  static native void unmapMemory(long address, int length);

  static native ByteBuffer wrapMemory(long address, int length);

  /** Registers memory, and fills in the local key, the remote key and the kernel's handle. */
  static native long registerMemory(long domain, long address, int length, int access, int[] keys);

  static native int resizeQueue(long queue, int entries);

  /** Makes the completion channel non-blocking, and returns its descriptor. */
  static native int completionDescriptor(long channel);

  /** Takes and acknowledges one event, and returns whether there was one. */
  static native boolean takeCompletionEvent(long channel);

  /**
   * Posts records of these words, where {@code a:b} is a high and a low half. The immediate is in
   * host order; it goes on the wire big-endian.
   *
   * <pre>id | address | length:localKey | opcode:flags | remoteAddress | remoteKey:immediate</pre>
   */
  static native int postSends(long queuePair, long[] records, int count);

  /** Posts records made of the first three words of a send's. */
  static native int postReceives(long queuePair, long[] records, int count);

  /** Returns how many records {@code id | status:arrival | length:immediate} it filled in. */
  static native int poll(long queue, long[] records);

  static native int arm(long queue);
}
