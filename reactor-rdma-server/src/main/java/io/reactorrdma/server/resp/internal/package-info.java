/**
 * A RESP client's connection below its commands: input, output, limits and closing. Not API: it may
 * change in any release.
 */
@NullMarked
package io.reactorrdma.server.resp.internal;

import org.jspecify.annotations.NullMarked;
