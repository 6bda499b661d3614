/** The {@code doctor} command, which checks the host for real RDMA. Not API. */
@NullMarked
package io.reactorrdma.cli.doctor;

import org.jspecify.annotations.NullMarked;
