/** Mode AUTO: TCP in RDMA's place, and the way back. Not API. */
@NullMarked
package io.reactorrdma.channel.internal.fallback;

import org.jspecify.annotations.NullMarked;
