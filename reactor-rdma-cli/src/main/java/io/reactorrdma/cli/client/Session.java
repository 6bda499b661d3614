package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;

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
  private boolean sawError;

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

  String database() {
    return database;
  }

  boolean sawError() {
    return sawError;
  }

  /** Runs a command this many times, or for ever if that is negative. */
  void repeat(long times, byte[][] words) throws IOException, InterruptedException {
    for (long done = 0; times < 0 || done < times; done++) {
      if (started) {
        TimeUnit.NANOSECONDS.sleep(interval.toNanos());
      }
      started = true;
      run(words);
    }
  }

  private void run(byte[][] words) throws IOException {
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
    sawError |= reply.isError();
    if (name.equals("select") && reply.equals(RespValue.ok()) && words.length == 2) {
      database = Text.printable(words[1], 10);
    } else if (name.equals("reset") && !reply.isError()) {
      database = "0";
    }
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
