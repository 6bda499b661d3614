/**
 * A reactive client for Valkey and other RESP servers. Start at {@link
 * io.reactorrdma.client.resp.RespClient}.
 */
@NullMarked
package io.reactorrdma.client.resp;

import org.jspecify.annotations.NullMarked;
