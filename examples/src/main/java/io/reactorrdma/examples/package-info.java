/** Small programs, each adding one idea. They use loopback, so they need no RDMA card. */
@NullMarked
package io.reactorrdma.examples;

import org.jspecify.annotations.NullMarked;
