/** What the two services share. */
@NullMarked
package io.reactorrdma.examples.api;

import org.jspecify.annotations.NullMarked;
