package io.reactorrdma.client.resp;

import io.reactorrdma.resp.RespValue;

/**
 * A message that was published to a channel. It is immutable, and there is nothing to release.
 *
 * @param channel the channel that it was published to
 * @param payload what was published; read it with {@code asString()} or {@code asBytes()}
 */
public record Message(String channel, RespValue payload) {}
