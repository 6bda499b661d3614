/** A reactive server whose connections run over RDMA. */
@NullMarked
package io.reactorrdma.server;

import org.jspecify.annotations.NullMarked;
