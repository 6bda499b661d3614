/** What the RESP handler and the cache share. Not API: it may change in any release. */
@NullMarked
package io.reactorrdma.server.internal;

import org.jspecify.annotations.NullMarked;
