/** Reports the health of the listeners and of the client. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.health;

import org.jspecify.annotations.NullMarked;
