/** Checks and holds the addresses and options that users give to servers and clients. Internal. */
@NullMarked
package io.reactorrdma.channel.internal.options;

import org.jspecify.annotations.NullMarked;
