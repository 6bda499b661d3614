/**
 * Valkey Over RDMA, the wire protocol of a channel: its messages, dialects and memory. Internal.
 */
@NullMarked
package io.reactorrdma.channel.internal.wire;

import org.jspecify.annotations.NullMarked;
