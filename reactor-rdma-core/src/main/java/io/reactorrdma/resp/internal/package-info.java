/** The RESP codec, shared by the server and the client. Not API: it may change in any release. */
@NullMarked
package io.reactorrdma.resp.internal;

import org.jspecify.annotations.NullMarked;
