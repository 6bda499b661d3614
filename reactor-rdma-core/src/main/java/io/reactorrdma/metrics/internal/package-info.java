/** What the server and the client share to measure commands. Not for use outside this library. */
@NullMarked
package io.reactorrdma.metrics.internal;

import org.jspecify.annotations.NullMarked;
