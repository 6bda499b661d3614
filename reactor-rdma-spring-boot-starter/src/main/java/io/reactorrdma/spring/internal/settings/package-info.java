/** What the parts share: their switches, transport, TLS and codecs. Not API. */
@NullMarked
package io.reactorrdma.spring.internal.settings;

import org.jspecify.annotations.NullMarked;
