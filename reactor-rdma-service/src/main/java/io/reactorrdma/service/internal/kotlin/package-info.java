/**
 * Kotlin's suspend functions, flows and nullable types. Kotlin is loaded only for its own classes.
 */
@NullMarked
package io.reactorrdma.service.internal.kotlin;

import org.jspecify.annotations.NullMarked;
