/**
 * How the cache keeps, finds, expires and evicts its keys. Not API: it may change in any release.
 */
@NullMarked
package io.reactorrdma.server.cache.internal.storage;

import org.jspecify.annotations.NullMarked;
