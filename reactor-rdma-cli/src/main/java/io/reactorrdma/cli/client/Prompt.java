package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.internal.InlineCommand;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Supplier;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.Reference;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;

/** Reads commands from a person, with editing and history. Owned by the main thread. */
final class Prompt implements Session.Lines, AutoCloseable {
  private final Terminal terminal;
  private final LineReader reader;
  private final Supplier<String> label;

  /** Takes the process's terminal. */
  Prompt(Supplier<String> label, PrintStream err) throws IOException {
    this.label = label;
    Path historyFile = CommandHistory.file(err);
    Charset charset = typedCharset();
    terminal =
        TerminalBuilder.builder()
            .system(true)
            .providers("jni,exec")
            .dumb(true)
            .encoding(charset)
            .stdinEncoding(charset)
            .stdoutEncoding(charset)
            .build();
    reader =
        LineReaderBuilder.builder()
            .terminal(terminal)
            .history(new CommandHistory())
            .variable(LineReader.HISTORY_SIZE, CommandHistory.MAX_LINES)
            .variable(LineReader.HISTORY_FILE_SIZE, CommandHistory.MAX_LINES)
            .option(LineReader.Option.HISTORY_TIMESTAMPED, false)
            // A shell's habits would change the text: "!" would expand, and backslashes would go.
            .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
            // So that each pasted line is a command of its own.
            .option(LineReader.Option.BRACKETED_PASTE, false)
            .build();
    Objects.requireNonNull(reader.getKeyMaps().get(LineReader.MAIN))
        .bind(new Reference(LineReader.SELF_INSERT), "\t");
    if (historyFile != null) {
      reader.setVariable(LineReader.HISTORY_FILE, historyFile);
    }
  }

  /** In the C locale, which containers often have, the terminal still sends UTF-8. */
  private static Charset typedCharset() {
    String name = System.getProperty("native.encoding", "UTF-8");
    Charset locale = Charset.isSupported(name) ? Charset.forName(name) : UTF_8;
    return locale.equals(US_ASCII) ? UTF_8 : locale;
  }

  @Override
  public byte @Nullable [][] next() {
    try {
      // In JLine's prompts, % starts a directive. An IPv6 address may have one.
      byte[] line = reader.readLine(label.get().replace("%", "%%")).getBytes(terminal.encoding());
      return InlineCommand.split(line, line.length);
    } catch (UserInterruptException controlC) {
      return controlC.getPartialLine().isEmpty() ? null : new byte[0][];
    } catch (EndOfFileException controlD) {
      return null;
    }
  }

  @Override
  public void close() throws IOException {
    terminal.close();
  }
}
