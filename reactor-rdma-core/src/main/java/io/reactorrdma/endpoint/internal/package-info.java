/** Connections and polling, shared with the channel. Internal: it may change in any release. */
@NullMarked
package io.reactorrdma.endpoint.internal;

import org.jspecify.annotations.NullMarked;
