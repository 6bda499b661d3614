/** The {@code cli} command, which sends commands and shows their replies. Not API. */
@NullMarked
package io.reactorrdma.cli.client;

import org.jspecify.annotations.NullMarked;
