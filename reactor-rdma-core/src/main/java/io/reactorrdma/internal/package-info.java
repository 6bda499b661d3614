/** The threads that every layer may use. Internal. */
@NullMarked
package io.reactorrdma.internal;

import org.jspecify.annotations.NullMarked;
