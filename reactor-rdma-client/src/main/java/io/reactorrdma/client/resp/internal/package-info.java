/** The parts of the RESP client that know no connection: calls, settings and addresses. Not API. */
@NullMarked
package io.reactorrdma.client.resp.internal;

import org.jspecify.annotations.NullMarked;
