/** What the library counts, for metrics and leak checks. Internal. */
@NullMarked
package io.reactorrdma.internal.counters;

import org.jspecify.annotations.NullMarked;
