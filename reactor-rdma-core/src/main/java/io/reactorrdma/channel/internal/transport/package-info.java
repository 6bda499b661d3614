/** What RdmaServer, RdmaClient and RdmaLoopResources give to Reactor Netty. Internal. */
@NullMarked
package io.reactorrdma.channel.internal.transport;

import org.jspecify.annotations.NullMarked;
