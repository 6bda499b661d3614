/** The beans of the test slice. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.slice;

import org.jspecify.annotations.NullMarked;
