/** Decides from the properties which parts to configure, and applies their values. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.properties;

import org.jspecify.annotations.NullMarked;
