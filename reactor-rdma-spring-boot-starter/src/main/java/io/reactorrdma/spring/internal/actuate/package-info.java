/** Health, meters and observations. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.actuate;

import org.jspecify.annotations.NullMarked;
