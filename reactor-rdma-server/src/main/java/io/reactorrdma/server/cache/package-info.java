/**
 * An in-memory cache with Valkey's commands. Start at {@link io.reactorrdma.server.cache.Cache}.
 */
@NullMarked
package io.reactorrdma.server.cache;

import org.jspecify.annotations.NullMarked;
