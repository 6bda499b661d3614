/** Completion queues and shared receive queues, and the poller that serves them. Internal. */
@NullMarked
package io.reactorrdma.connection.internal.queue;

import org.jspecify.annotations.NullMarked;
