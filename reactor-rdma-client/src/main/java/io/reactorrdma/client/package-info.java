/** A reactive client whose connections run over RDMA. */
@NullMarked
package io.reactorrdma.client;

import org.jspecify.annotations.NullMarked;
