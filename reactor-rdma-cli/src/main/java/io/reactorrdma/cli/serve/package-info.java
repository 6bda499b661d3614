/** The {@code serve} command, which runs the cache. Not API. */
@NullMarked
package io.reactorrdma.cli.serve;

import org.jspecify.annotations.NullMarked;
