/** JMH benchmarks of single parts. */
@NullMarked
package io.reactorrdma.benchmarks.micro;

import org.jspecify.annotations.NullMarked;
