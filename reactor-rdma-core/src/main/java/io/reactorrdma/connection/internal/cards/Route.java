package io.reactorrdma.connection.internal.cards;

import io.reactorrdma.verbs.internal.Card;
import java.net.InetAddress;

/** One of this host's cards, and an address of a peer's that it may reach. Immutable. */
public record Route(Card local, InetAddress remote) {}
