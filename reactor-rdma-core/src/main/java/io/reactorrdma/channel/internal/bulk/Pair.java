package io.reactorrdma.channel.internal.bulk;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * What came of dialling a peer's card from one of ours. Immutable.
 *
 * @param card the name of our device
 * @param failure why the two do not reach each other, or null if they do
 */
public record Pair(String card, InetAddress local, InetAddress remote, @Nullable String failure) {}
