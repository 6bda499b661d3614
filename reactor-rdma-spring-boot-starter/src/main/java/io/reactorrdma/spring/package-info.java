/** Spring Boot auto-configuration. Nothing starts until a {@code reactor.rdma} property asks. */
@NullMarked
package io.reactorrdma.spring;

import org.jspecify.annotations.NullMarked;
