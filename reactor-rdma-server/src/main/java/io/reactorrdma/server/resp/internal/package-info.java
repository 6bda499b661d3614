/**
 * What RESP commands run on: a client's connection, its input, output and limits, and patterns. Not
 * API: it may change in any release.
 */
@NullMarked
package io.reactorrdma.server.resp.internal;

import org.jspecify.annotations.NullMarked;
