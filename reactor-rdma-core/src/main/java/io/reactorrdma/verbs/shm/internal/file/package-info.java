/** The folder that shm's processes share, and the mapping of its files. Internal. */
@NullMarked
package io.reactorrdma.verbs.shm.internal.file;

import org.jspecify.annotations.NullMarked;
