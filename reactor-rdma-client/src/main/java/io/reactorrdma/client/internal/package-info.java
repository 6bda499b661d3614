/** What the client's packages share. It is no part of the public API. */
@NullMarked
package io.reactorrdma.client.internal;

import org.jspecify.annotations.NullMarked;
