package io.reactorrdma.server.resp;

import java.time.Duration;

/** The bounds of one handler; {@link RespHandler.Builder} describes each. Immutable. */
record Limits(
    int maxClients,
    int maxInFlight,
    int maxCalls,
    long maxRequestBytes,
    long maxOutputBytes,
    long maxBufferedBytes,
    Duration stallTimeout) {}
