/** The {@code perf} command, which measures rate, bandwidth and latency. Not API. */
@NullMarked
package io.reactorrdma.cli.perf;

import org.jspecify.annotations.NullMarked;
