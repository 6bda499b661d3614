/** What the tests of every module share. Not published. */
@NullMarked
package io.reactorrdma.testing;

import org.jspecify.annotations.NullMarked;
