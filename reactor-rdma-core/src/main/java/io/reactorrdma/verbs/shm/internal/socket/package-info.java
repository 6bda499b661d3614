/** The Unix domain sockets of shm: set-up messages, wake-ups and the relay's frames. Internal. */
@NullMarked
package io.reactorrdma.verbs.shm.internal.socket;

import org.jspecify.annotations.NullMarked;
