/** What the provider and its private copy of DiSNI both see. Internal. */
@NullMarked
package io.reactorrdma.verbs.disni.internal;

import org.jspecify.annotations.NullMarked;
