/** The queues of shm, and the work that a device would do on them. Internal. */
@NullMarked
package io.reactorrdma.verbs.shm.internal.queue;

import org.jspecify.annotations.NullMarked;
