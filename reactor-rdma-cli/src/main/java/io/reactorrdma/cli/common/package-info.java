/** What the commands share: reading and checking options, and printing. Not API. */
@NullMarked
package io.reactorrdma.cli.common;

import org.jspecify.annotations.NullMarked;
