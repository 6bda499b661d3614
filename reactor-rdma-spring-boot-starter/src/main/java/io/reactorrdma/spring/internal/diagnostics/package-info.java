/** Explains a failed start, and keeps the log readable. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.diagnostics;

import org.jspecify.annotations.NullMarked;
