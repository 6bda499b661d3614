/** Meters for Micrometer, which is an optional dependency. */
@NullMarked
package io.reactorrdma.metrics;

import org.jspecify.annotations.NullMarked;
