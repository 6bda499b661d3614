/** Mode AUTO between two ends of this library: a TCP connection whose bytes move. Not API. */
@NullMarked
package io.reactorrdma.channel.internal.move;

import org.jspecify.annotations.NullMarked;
