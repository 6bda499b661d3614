/**
 * Says whether real RDMA works on this host, and how to fix what does not. Start with {@link
 * io.reactorrdma.doctor.Doctor}.
 */
@NullMarked
package io.reactorrdma.doctor;

import org.jspecify.annotations.NullMarked;
