/** Starts and stops the RESP and WebFlux listeners with the application. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.listener;

import org.jspecify.annotations.NullMarked;
