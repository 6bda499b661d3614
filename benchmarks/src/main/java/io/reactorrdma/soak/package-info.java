/** The soak test that {@code bin/soak} runs. */
@NullMarked
package io.reactorrdma.soak;

import org.jspecify.annotations.NullMarked;
