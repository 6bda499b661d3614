/** Registered memory: its budget, its users and the shared send pool. Internal. */
@NullMarked
package io.reactorrdma.connection.internal.budget;

import org.jspecify.annotations.NullMarked;
