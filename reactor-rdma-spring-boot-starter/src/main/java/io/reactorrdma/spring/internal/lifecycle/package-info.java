/** Building, starting and stopping the application, and a start that fails. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
