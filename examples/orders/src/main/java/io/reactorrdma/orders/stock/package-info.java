/** The service that knows what is in stock. */
@NullMarked
package io.reactorrdma.orders.stock;

import org.jspecify.annotations.NullMarked;
