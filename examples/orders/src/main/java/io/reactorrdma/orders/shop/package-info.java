/** The service that customers reach over HTTP. */
@NullMarked
package io.reactorrdma.orders.shop;

import org.jspecify.annotations.NullMarked;
