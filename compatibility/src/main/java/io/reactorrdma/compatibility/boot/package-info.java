/** A Spring Boot application. It is compiled against a release, and run on any build. */
@NullMarked
package io.reactorrdma.compatibility.boot;

import org.jspecify.annotations.NullMarked;
