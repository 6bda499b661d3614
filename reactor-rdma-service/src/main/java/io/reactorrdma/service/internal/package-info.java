/** How a Java method maps to a command, at both ends. Not public API. */
@NullMarked
package io.reactorrdma.service.internal;

import org.jspecify.annotations.NullMarked;
