package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.reactorrdma.resp.RespProtocolException;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.function.Supplier;

/** Runs the commands that are typed or piped in, one to a line. Owned by the main thread. */
final class LineLoop {
  private LineLoop() {}

  /** Returns whether every command succeeded. */
  static boolean run(Session session, Streams streams, String address)
      throws IOException, InterruptedException {
    CommandLines lines = new CommandLines(streams.in());
    if (!streams.inIsTerminal()) {
      return runAll(lines, session, streams.err()) && !session.sawError();
    }
    Supplier<String> label =
        () ->
            address + (session.database().equals("0") ? "" : "[" + session.database() + "]") + "> ";
    if (streams.outIsTerminal()) {
      try (Prompt prompt = Prompt.open(label, streams.err())) {
        runAll(prompt, session, streams.err());
      }
    } else {
      // An editor would write its escape sequences into the file or the pipe.
      LineSource unedited =
          () -> {
            streams.print(label.get());
            return lines.next();
          };
      runAll(unedited, session, streams.err());
    }
    // At a prompt, the person has seen each error and dealt with it.
    return true;
  }

  /** Returns whether no line was skipped. */
  private static boolean runAll(LineSource lines, Session session, PrintStream err)
      throws IOException, InterruptedException {
    boolean allRan = true;
    for (long number = 1; ; number++) {
      byte[][] words;
      try {
        words = lines.next();
      } catch (RespProtocolException e) {
        err.println(
            "reactor-rdma: line " + number + " was skipped, as a quote in it is not closed");
        allRan = false;
        continue;
      }
      if (words == null || (words.length == 1 && Session.keyword(words[0]).matches("quit|exit"))) {
        return allRan;
      } else if (startsWithCount(words)) {
        session.repeat(
            Long.parseLong(new String(words[0], ISO_8859_1)),
            Arrays.copyOfRange(words, 1, words.length));
      } else if (words.length > 0) {
        session.repeat(1, words);
      }
    }
  }

  /** Tells whether the line is of the form {@code 3 PING}, which repeats its command. */
  static boolean startsWithCount(byte[][] words) {
    return words.length > 1 && Session.keyword(words[0]).matches("[1-9][0-9]{0,17}");
  }
}
