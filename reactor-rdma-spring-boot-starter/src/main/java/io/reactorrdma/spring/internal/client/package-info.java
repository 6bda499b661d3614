/** The application's RESP clients. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.client;

import org.jspecify.annotations.NullMarked;
