package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The standard streams of {@code cli}, and whether each is a terminal. Output is not buffered. */
record Streams(
    InputStream in,
    OutputStream out,
    PrintStream err,
    boolean inIsTerminal,
    boolean outIsTerminal) {
  static Streams ofProcess() {
    // Unlike System.out, this reports a closed pipe, which is how output piped to head ends.
    OutputStream out = new FileOutputStream(FileDescriptor.out);
    return new Streams(System.in, out, System.err, isTerminal(0), isTerminal(1));
  }

  void print(String text) throws IOException {
    out.write(text.getBytes(UTF_8));
  }

  /**
   * {@code System.console()} speaks only for input and output together, so Linux is asked first.
   */
  @SuppressWarnings("SystemConsoleNull")
  private static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return device.matches("/dev/(pts/|tty|console).*");
    } catch (IOException notLinux) {
      return System.console() != null;
    }
  }
}
