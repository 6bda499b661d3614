/** What the RESP client shares with typed services. Not API. */
@NullMarked
package io.reactorrdma.client.resp.internal;

import org.jspecify.annotations.NullMarked;
