/**
 * The annotations of a typed service's interface. A jar that holds such an interface, for its
 * server and its callers to share, needs nothing else of this library, and no Spring.
 */
@NullMarked
package io.reactorrdma.api;

import org.jspecify.annotations.NullMarked;
