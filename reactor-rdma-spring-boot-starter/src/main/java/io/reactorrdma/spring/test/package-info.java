/** Tests an application's RESP controllers without a server. It needs Boot's test starter. */
@NullMarked
package io.reactorrdma.spring.test;

import org.jspecify.annotations.NullMarked;
