/** Verbs as publishers. Start at {@link io.reactorrdma.endpoint.RdmaEndpoints}. */
@NullMarked
package io.reactorrdma.endpoint;

import org.jspecify.annotations.NullMarked;
