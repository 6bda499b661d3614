package io.reactorrdma.cli.client;

import io.reactorrdma.resp.RespValue;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** {@code --scan}: lists keys, holding one page of them at a time. Runs on the main thread. */
record ScanMode(@Nullable String pattern, int count, Duration interval) {
  void run(Conversation server, Streams streams, ReplyFormat format)
      throws IOException, InterruptedException {
    // valkey-cli prints bare keys with --json too.
    ReplyFormat keyFormat = format == ReplyFormat.JSON ? ReplyFormat.RAW : format;
    String cursor = "0";
    while (true) {
      List<RespValue> page = page(server, cursor);
      ByteArrayOutputStream keys = new ByteArrayOutputStream();
      page.get(1).asList().forEach(key -> keys.writeBytes(keyFormat.format(key)));
      keys.writeTo(streams.out());
      cursor = page.get(0).asString();
      if (cursor.equals("0")) {
        return;
      }
      TimeUnit.NANOSECONDS.sleep(interval.toNanos());
    }
  }

  private List<RespValue> page(Conversation server, String cursor) throws IOException {
    RespValue reply =
        pattern == null
            ? server.require("SCAN", cursor, "COUNT", "" + count)
            : server.require("SCAN", cursor, "MATCH", pattern, "COUNT", "" + count);
    if (!(reply.plain() instanceof RespValue.Array page)
        || page.elements().size() != 2
        || !ReplyFormat.isAggregate(page.elements().get(1).plain())) {
      throw new IOException("The reply to SCAN is not a cursor and keys; --scan needs a cache");
    }
    return page.elements();
  }
}
