/** The values of RESP2 and RESP3, the protocol of Valkey. Knows nothing of RDMA. */
@NullMarked
package io.reactorrdma.resp;

import org.jspecify.annotations.NullMarked;
