/** Turns the SSL bundles of Spring Boot into TLS for servers and clients. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.ssl;

import org.jspecify.annotations.NullMarked;
