/** What happens as a context closes. Internal. */
@NullMarked
package io.reactorrdma.spring.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
