/** Benchmarks that run us and a peer in turn, and report the ratio. */
@NullMarked
package io.reactorrdma.benchmarks;

import org.jspecify.annotations.NullMarked;
