/** The cache's commands. Not API: it may change in any release. */
@NullMarked
package io.reactorrdma.server.cache.internal.commands;

import org.jspecify.annotations.NullMarked;
