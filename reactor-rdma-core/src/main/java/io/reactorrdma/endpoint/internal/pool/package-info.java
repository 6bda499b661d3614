/** The registered memory in which large messages leave and arrive. Internal. */
@NullMarked
package io.reactorrdma.endpoint.internal.pool;

import org.jspecify.annotations.NullMarked;
