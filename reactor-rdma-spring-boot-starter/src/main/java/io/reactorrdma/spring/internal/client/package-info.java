/** The application's RESP clients. Not public API. */
@NullMarked
package io.reactorrdma.spring.internal.client;

import org.jspecify.annotations.NullMarked;
