/** The servers and clients that the benchmarks start, each as a process of its own. */
@NullMarked
package io.reactorrdma.benchmarks.programs;

import org.jspecify.annotations.NullMarked;
