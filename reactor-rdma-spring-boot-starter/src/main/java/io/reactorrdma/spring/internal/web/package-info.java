/** Moves WebFlux and HTTP clients onto RDMA. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.web;

import org.jspecify.annotations.NullMarked;
