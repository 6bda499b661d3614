/** Registered memory: its budget, its users and the shared send pool. Internal. */
@NullMarked
package io.reactorrdma.endpoint.internal.memory;

import org.jspecify.annotations.NullMarked;
