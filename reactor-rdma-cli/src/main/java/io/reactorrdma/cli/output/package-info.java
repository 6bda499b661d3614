/** Formats what several commands print. Not API. */
@NullMarked
package io.reactorrdma.cli.output;

import org.jspecify.annotations.NullMarked;
