/** How shm reaches memory that only its owner's process can touch. Internal. */
@NullMarked
package io.reactorrdma.verbs.shm.internal.relay;

import org.jspecify.annotations.NullMarked;
