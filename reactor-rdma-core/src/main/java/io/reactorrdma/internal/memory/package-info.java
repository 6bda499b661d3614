/** Memory outside the heap, and the limits on it. Internal. */
@NullMarked
package io.reactorrdma.internal.memory;

import org.jspecify.annotations.NullMarked;
