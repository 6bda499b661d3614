/** The life of a connection and of a listener. Internal. */
@NullMarked
package io.reactorrdma.endpoint.internal.connection;

import org.jspecify.annotations.NullMarked;
