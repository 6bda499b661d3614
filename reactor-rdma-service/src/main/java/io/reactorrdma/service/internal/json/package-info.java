/** Values as JSON. Only this package needs Jackson. Not API. */
@NullMarked
package io.reactorrdma.service.internal.json;

import org.jspecify.annotations.NullMarked;
