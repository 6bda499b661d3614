package io.reactorrdma.server.resp.internal;

import java.time.Duration;

/** The bounds of one handler; its builder describes each. Immutable. */
public record Limits(
    int maxClients,
    int maxInFlight,
    int maxCalls,
    long maxRequestBytes,
    long maxOutputBytes,
    long maxBufferedBytes,
    Duration stallTimeout) {}
