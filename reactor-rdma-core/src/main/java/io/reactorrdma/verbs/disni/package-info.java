/** Real RDMA, through DiSNI. Only {@link io.reactorrdma.verbs.disni.Disni} is public API. */
@NullMarked
package io.reactorrdma.verbs.disni;

import org.jspecify.annotations.NullMarked;
