/** What the server and the client share. Internal: it may change in any release. */
@NullMarked
package io.reactorrdma.channel.internal;

import org.jspecify.annotations.NullMarked;
