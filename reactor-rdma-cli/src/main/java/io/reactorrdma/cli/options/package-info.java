/** Reads what several commands take on the command line. Not API. */
@NullMarked
package io.reactorrdma.cli.options;

import org.jspecify.annotations.NullMarked;
