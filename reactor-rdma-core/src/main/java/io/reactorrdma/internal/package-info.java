/** The threads, and the guards for races in Reactor, that every layer may use. Internal. */
@NullMarked
package io.reactorrdma.internal;

import org.jspecify.annotations.NullMarked;
