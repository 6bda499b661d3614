/** Moves Boot's gRPC server and channels onto RDMA. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.grpc;

import org.jspecify.annotations.NullMarked;
