/** A Spring Boot application that properties alone put on RDMA. */
@NullMarked
package io.reactorrdma.examples.boot;

import org.jspecify.annotations.NullMarked;
