/** What endpoints and channels have in common. */
@NullMarked
package io.reactorrdma.connection;

import org.jspecify.annotations.NullMarked;
