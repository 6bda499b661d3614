/**
 * Serves commands to any Valkey client. Start at {@link io.reactorrdma.server.resp.RespHandler}.
 */
@NullMarked
package io.reactorrdma.server.resp;

import org.jspecify.annotations.NullMarked;
