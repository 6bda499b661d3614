/** The interface that providers implement. Internal: it may change in any release. */
@NullMarked
package io.reactorrdma.verbs.internal;

import org.jspecify.annotations.NullMarked;
