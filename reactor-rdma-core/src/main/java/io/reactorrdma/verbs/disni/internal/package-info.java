/** The provider for real RDMA. Internal. */
@NullMarked
package io.reactorrdma.verbs.disni.internal;

import org.jspecify.annotations.NullMarked;
