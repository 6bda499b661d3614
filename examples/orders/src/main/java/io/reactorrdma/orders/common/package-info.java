/** The beans that every service has. */
@NullMarked
package io.reactorrdma.orders.common;

import org.jspecify.annotations.NullMarked;
