/** The {@code reactor-rdma} command. Not API. */
@NullMarked
package io.reactorrdma.cli;

import org.jspecify.annotations.NullMarked;
