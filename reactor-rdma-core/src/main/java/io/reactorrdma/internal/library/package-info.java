/** Loads the native libraries that the jar carries. Internal. */
@NullMarked
package io.reactorrdma.internal.library;

import org.jspecify.annotations.NullMarked;
