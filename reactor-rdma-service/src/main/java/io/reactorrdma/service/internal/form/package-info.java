/** How the values of each declared type travel. Not API. */
@NullMarked
package io.reactorrdma.service.internal.form;

import org.jspecify.annotations.NullMarked;
