package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs commands one at a time, and shows their replies. Owned by the main thread. */
final class Session {
  private static final Set<String> ENDLESS =
      Set.of("subscribe", "psubscribe", "ssubscribe", "monitor");

  private final Conversation server;
  private final Streams streams;
  private final ReplyFormat format;
  private final Duration interval;
  private String database;
  private boolean started;

  /** Where commands come from, one to a line. */
  interface Lines {
    /**
     * Returns the words of the next line, none if it is blank, or null at the end of the input.
     *
     * @throws RespProtocolException if a quote in the line is not closed
     */
    byte @Nullable [][] next() throws IOException;
  }

  Session(
      Conversation server,
      Streams streams,
      ReplyFormat format,
      Duration interval,
      String database) {
    this.server = server;
    this.streams = streams;
    this.format = format;
    this.interval = interval;
    this.database = database;
  }

  /** Returns a word in lower case, for comparing with the names of commands and their options. */
  static String keyword(byte[] word) {
    return Text.printable(word, 32).toLowerCase(Locale.ROOT);
  }

  /** Tells whether the line is of the form {@code 3 PING}, which repeats its command. */
  static boolean startsWithCount(byte[][] words) {
    return words.length > 1 && keyword(words[0]).matches("[1-9][0-9]{0,17}");
  }

  /** Runs the commands that are typed or piped in, and returns whether to exit with success. */
  boolean runLines(String address) throws IOException, InterruptedException {
    CommandLines lines = new CommandLines(streams.in());
    if (!streams.inIsTerminal()) {
      return runAll(lines);
    }
    Supplier<String> label =
        () -> address + (database.equals("0") ? "" : "[" + database + "]") + "> ";
    if (streams.outIsTerminal()) {
      try (Prompt prompt = new Prompt(label, streams.err())) {
        runAll(prompt);
      }
    } else {
      // An editor would write its escape sequences into the file or the pipe.
      runAll(
          () -> {
            streams.print(label.get());
            return lines.next();
          });
    }
    // At a prompt, the person has seen each error and dealt with it.
    return true;
  }

  /** Returns whether every line ran, and got no error. */
  private boolean runAll(Lines lines) throws IOException, InterruptedException {
    boolean succeeded = true;
    for (long number = 1; ; number++) {
      byte[][] words;
      try {
        words = lines.next();
      } catch (RespProtocolException e) {
        streams
            .err()
            .println(
                "reactor-rdma: line " + number + " was skipped, as a quote in it is not closed");
        succeeded = false;
        continue;
      }
      if (words == null || (words.length == 1 && keyword(words[0]).matches("quit|exit"))) {
        return succeeded;
      } else if (startsWithCount(words)) {
        long times = Long.parseLong(keyword(words[0]));
        succeeded &= repeat(times, Arrays.copyOfRange(words, 1, words.length));
      } else if (words.length > 0) {
        succeeded &= repeat(1, words);
      }
    }
  }

  /** Runs a command this many times, or for ever if that is negative. False after any error. */
  boolean repeat(long times, byte[][] words) throws IOException, InterruptedException {
    boolean succeeded = true;
    for (long done = 0; times < 0 || done < times; done++) {
      if (started) {
        TimeUnit.NANOSECONDS.sleep(interval.toNanos());
      }
      started = true;
      succeeded &= run(words);
    }
    return succeeded;
  }

  private boolean run(byte[][] words) throws IOException {
    String name = keyword(words[0]);
    server.send(words);
    // These are confirmed once for each channel, and in RESP3 by pushes.
    boolean confirmed = name.matches("[ps]?(un)?subscribe");
    long replies = ENDLESS.contains(name) ? Long.MAX_VALUE : confirmed ? words.length - 1 : 1;
    RespValue reply;
    do {
      reply = server.read();
      streams.out().write(show(reply, words));
      replies -= confirmed || !(reply.plain() instanceof RespValue.Push) ? 1 : 0;
    } while (replies > 0 && !reply.isError());
    if (name.equals("select") && reply.equals(RespValue.ok()) && words.length == 2) {
      database = Text.printable(words[1], 10);
    } else if (name.equals("reset") && !reply.isError()) {
      database = "0";
    }
    return !reply.isError();
  }

  private byte[] show(RespValue reply, byte[][] words) {
    boolean text = reply instanceof RespValue.BulkString || reply instanceof RespValue.Verbatim;
    if (!text || !asksForReport(words)) {
      return format.format(reply);
    }
    boolean forPerson =
        format == ReplyFormat.TYPED || (format == ReplyFormat.JSON && streams.outIsTerminal());
    return forPerson
        ? (ReplyFormat.lines(reply.asString()) + "\n").getBytes(UTF_8)
        : reply.asBytes();
  }

  private static boolean asksForReport(byte[][] words) {
    String name = keyword(words[0]);
    return name.equals("info")
        || (name.equals("client") && words.length > 1 && keyword(words[1]).matches("list|info"));
  }
}
