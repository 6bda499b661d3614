/** The service that takes orders. */
@NullMarked
package io.reactorrdma.orders.desk;

import org.jspecify.annotations.NullMarked;
