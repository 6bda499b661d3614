/** Lettuce over RDMA. Add {@code io.lettuce:lettuce-core} to use it. */
@NullMarked
package io.reactorrdma.client.lettuce;

import org.jspecify.annotations.NullMarked;
