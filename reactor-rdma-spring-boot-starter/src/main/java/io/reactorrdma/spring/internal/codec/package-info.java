/** The codecs of typed services. Not public API. */
@NullMarked
package io.reactorrdma.spring.internal.codec;

import org.jspecify.annotations.NullMarked;
