/** Verbs between processes on one host. Internal: reach it through {@code RdmaProvider.shm()}. */
@NullMarked
package io.reactorrdma.verbs.shm;

import org.jspecify.annotations.NullMarked;
