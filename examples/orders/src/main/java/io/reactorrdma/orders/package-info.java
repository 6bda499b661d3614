/** An order system of three services. */
@NullMarked
package io.reactorrdma.orders;

import org.jspecify.annotations.NullMarked;
