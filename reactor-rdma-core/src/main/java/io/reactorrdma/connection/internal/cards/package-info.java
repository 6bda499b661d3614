/** Which of the cards of a host are used, and in which order. Internal. */
@NullMarked
package io.reactorrdma.connection.internal.cards;

import org.jspecify.annotations.NullMarked;
