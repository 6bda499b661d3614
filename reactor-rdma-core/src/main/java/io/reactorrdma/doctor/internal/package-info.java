/** Examines a host for RDMA, for the command line and the Spring Boot starter. Not an API. */
@NullMarked
package io.reactorrdma.doctor.internal;

import org.jspecify.annotations.NullMarked;
