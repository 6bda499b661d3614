package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.internal.InlineCommand;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import org.jspecify.annotations.Nullable;

/** Reads commands, one to a line, from text as any editor saves it. Owned by the main thread. */
final class CommandLines implements Session.Lines {
  /** UTF-8's byte order mark, a character for each byte. */
  private static final String BYTE_ORDER_MARK = "\357\273\277";

  private final BufferedInputStream input;
  private @Nullable BufferedReader reader;
  private boolean utf16;

  CommandLines(InputStream input) {
    this.input = new BufferedInputStream(input);
  }

  @Override
  public byte @Nullable [][] next() throws IOException {
    if (reader == null) {
      input.mark(1);
      // Only UTF-16's marks start with these bytes, and Windows PowerShell writes that encoding.
      utf16 = input.read() >= 0xfe;
      input.reset();
      // ISO 8859-1 maps each byte to itself, so values in any other encoding pass unchanged.
      reader = new BufferedReader(new InputStreamReader(input, utf16 ? UTF_16 : ISO_8859_1));
    }
    String line = reader.readLine();
    if (line == null) {
      return null;
    }
    // On any line, since files get concatenated.
    int start = line.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0;
    byte[] bytes = line.substring(start).getBytes(utf16 ? UTF_8 : ISO_8859_1);
    return InlineCommand.split(bytes, bytes.length);
  }
}
