/** What RdmaServer and RdmaClient share. Internal. */
@NullMarked
package io.reactorrdma.channel.internal.transport;

import org.jspecify.annotations.NullMarked;
