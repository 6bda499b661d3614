/** Regions on shm, both this process's and its peers', and the copies between them. Internal. */
@NullMarked
package io.reactorrdma.verbs.shm.internal.memory;

import org.jspecify.annotations.NullMarked;
