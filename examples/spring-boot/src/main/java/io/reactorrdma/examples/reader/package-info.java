/** A second Spring Boot application, which calls the first. */
@NullMarked
package io.reactorrdma.examples.reader;

import org.jspecify.annotations.NullMarked;
