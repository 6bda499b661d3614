package io.reactorrdma.verbs.disni.internal;

import java.io.IOException;

/**
 * The verbs that the provider has DiSNI carry out, on native handles. It names none of DiSNI's
 * types, since the provider's copy of DiSNI is in a class loader of its own. For the control
 * thread. Each call that ends something returns 0 or an error number.
 */
public interface DisniVerbs {
  /** Something that DiSNI has made. */
  interface Handle {
    /** Returns the native pointer. */
    long address();

    int destroy() throws Exception;
  }

  /** An {@code rdma_cm_id}. */
  interface Id {
    void resolveRoute(int timeoutMs) throws IOException;

    int disconnect() throws IOException;

    int destroy() throws IOException;
  }

  Handle createEventChannel() throws IOException;

  /** Takes over an identifier that belongs to the event channel. */
  Id adoptId(Handle eventChannel, long id) throws IOException;

  Handle allocateDomain(long context) throws IOException;

  Handle createCompletionChannel(long context) throws IOException;

  Handle createCompletionQueue(long context, Handle channel, int entries, int vector)
      throws IOException;

  int deregister(long region) throws IOException;
}
