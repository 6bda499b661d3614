/** Moves Spring Data Redis onto RDMA. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.redis;

import org.jspecify.annotations.NullMarked;
