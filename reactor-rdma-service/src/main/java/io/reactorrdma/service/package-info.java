/** Typed request/response services over RESP. Start with {@code RespServices}. */
@NullMarked
package io.reactorrdma.service;

import org.jspecify.annotations.NullMarked;
