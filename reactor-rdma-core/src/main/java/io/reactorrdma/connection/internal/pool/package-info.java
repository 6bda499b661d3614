/** The registered memory in which large messages leave and arrive. Internal. */
@NullMarked
package io.reactorrdma.connection.internal.pool;

import org.jspecify.annotations.NullMarked;
