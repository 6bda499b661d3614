/** The vocabulary of RDMA verbs, and the choice of provider. */
@NullMarked
package io.reactorrdma.verbs;

import org.jspecify.annotations.NullMarked;
