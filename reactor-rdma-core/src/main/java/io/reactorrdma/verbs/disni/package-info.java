/** Runs programs that are written on DiSNI's own API. */
@NullMarked
package io.reactorrdma.verbs.disni;

import org.jspecify.annotations.NullMarked;
