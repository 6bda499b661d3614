/** The life of a connection and of a listener. Internal. */
@NullMarked
package io.reactorrdma.connection.internal;

import org.jspecify.annotations.NullMarked;
