/** What a moving stream says on its socket: the greeting, its answer, and frames. Not API. */
@NullMarked
package io.reactorrdma.channel.internal.frames;

import org.jspecify.annotations.NullMarked;
