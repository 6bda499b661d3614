/**
 * Spring Security at both ends of a call. Its classes load only if that library is there. Not API.
 */
@NullMarked
package io.reactorrdma.spring.internal.security;

import org.jspecify.annotations.NullMarked;
