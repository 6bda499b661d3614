package io.reactorrdma.endpoint.internal;

import io.reactorrdma.verbs.internal.Region;

/** Memory of an endpoint's own, which the device uses in place of a request's. */
public record Staging(Region region, int offset, Runnable free) {}
