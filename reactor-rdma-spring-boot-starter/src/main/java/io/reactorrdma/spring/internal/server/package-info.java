/** Runs the RESP server, and serves commands with the methods of controllers. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.server;

import org.jspecify.annotations.NullMarked;
