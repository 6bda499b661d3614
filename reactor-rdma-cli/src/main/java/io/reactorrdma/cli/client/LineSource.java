package io.reactorrdma.cli.client;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Where commands come from, one to a line. */
interface LineSource {
  /**
   * Returns the words of the next line, none if it is blank, or null at the end of the input.
   *
   * @throws io.reactorrdma.resp.RespProtocolException if a quote in the line is not closed
   */
  byte @Nullable [][] next() throws IOException;
}
