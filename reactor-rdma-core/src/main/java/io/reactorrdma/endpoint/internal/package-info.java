/** The parts of endpoints and listeners that need none of their public types. Internal. */
@NullMarked
package io.reactorrdma.endpoint.internal;

import org.jspecify.annotations.NullMarked;
