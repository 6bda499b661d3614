/**
 * The bulk lane: a channel's second queue pair, which carries large messages with no copy.
 * Internal.
 */
@NullMarked
package io.reactorrdma.channel.internal.bulk;

import org.jspecify.annotations.NullMarked;
