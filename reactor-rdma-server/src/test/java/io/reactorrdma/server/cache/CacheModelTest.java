package io.reactorrdma.server.cache;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Peer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.Served;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Sends random commands to the cache and to plain maps, with sizes on both sides of each change of
 * layout. Each client has a database of its own, but moves the others' records as it frees its own.
 */
class CacheModelTest {
  private static final int CLIENTS = 3;
  private static final int[] EDGES = {0, 480, 512, 1544, 2032, 4064};

  @RegisterExtension final Served served = new Served();
  private final Cache cache = Cache.create(64 << 20);

  @AfterEach
  void dispose() {
    cache.dispose();
  }

  @Test
  void theCacheAgreesWithPlainMaps() {
    compare(1500);
  }

  @Tag("full")
  @Test
  void theCacheAgreesWithPlainMapsForLong() {
    compare(100_000);
  }

  private void compare(int steps) {
    served.start(RespHandler.builder().include(cache));
    List<CompletableFuture<Void>> clients =
        IntStream.range(0, CLIENTS)
            .mapToObj(database -> new Client(served.connect(), database))
            .map(c -> CompletableFuture.runAsync(() -> c.run(steps), t -> new Thread(t).start()))
            .toList();
    clients.forEach(CompletableFuture::join);
    assertThat(cache.usedMemoryBytes()).isZero();
  }

  /** A key of the model: a string, or else a hash. */
  private static final class Value {
    String text;
    final Map<String, String> fields = new HashMap<>();
    long expiresAtMs = -1;
  }

  private static final class Client {
    private final Peer peer;
    private final int database;
    private final Random random;
    private final Map<String, Value> model = new HashMap<>();

    Client(Peer peer, int database) {
      this.peer = peer;
      this.database = database;
      this.random = new Random(database);
    }

    void run(int steps) {
      expect(ok(), "SELECT", "" + database * 7);
      for (int step = 1; step <= steps; step++) {
        change(name(150));
        check(name(150));
        if (step % 1500 == 0) {
          assertThat(call("KEYS", "*").asList().stream().map(RespValue::asString))
              .containsExactlyInAnyOrderElementsOf(model.keySet());
          model.keySet().forEach(this::check);
        }
        if (step % 6000 == 0 || step == steps) {
          expect(ok(), "FLUSHDB");
          model.clear();
        }
      }
    }

    private void change(String key) {
      Value value = model.get(key);
      int choice = random.nextInt(12);
      if (choice == 0) {
        expect(integer(model.remove(key) == null ? 0 : 1), "DEL", key);
      } else if (choice == 1) {
        model.put(key, new Value());
        model.get(key).text = text();
        expect(ok(), "SET", key, model.get(key).text);
      } else if (choice == 2 && value != null) {
        String target = name(150);
        model.put(target, model.remove(key));
        expect(ok(), "RENAME", key, target);
      } else if (choice == 3 && value != null && value.expiresAtMs < 0) {
        value.expiresAtMs = 4_000_000_000_000L + random.nextInt();
        expect(integer(1), "PEXPIREAT", key, "" + value.expiresAtMs);
      } else if (choice == 3 && value != null) {
        value.expiresAtMs = -1;
        expect(integer(1), "PERSIST", key);
      } else if (value == null ? choice % 2 == 0 : value.text != null) {
        edit(key, model.computeIfAbsent(key, k -> new Value()));
      } else {
        changeFields(key, model.computeIfAbsent(key, k -> new Value()).fields);
      }
    }

    private void edit(String key, Value value) {
      String old = value.text == null ? "" : value.text;
      String part = "e" + text();
      if (random.nextInt(3) == 0) {
        value.text = part;
        expect(ok(), "SET", key, part, "KEEPTTL");
      } else if (random.nextBoolean()) {
        value.text = old + part;
        expect(integer(value.text.length()), "APPEND", key, part);
      } else {
        int at = random.nextInt(old.length() + 300);
        String padded = old + "\0".repeat(Math.max(0, at + part.length() - old.length()));
        value.text = padded.substring(0, at) + part + padded.substring(at + part.length());
        expect(integer(value.text.length()), "SETRANGE", key, "" + at, part);
        expect(bulk(part), "GETRANGE", key, "" + at, "" + (at + part.length() - 1));
      }
    }

    private void changeFields(String key, Map<String, String> fields) {
      boolean adding = fields.isEmpty() || random.nextBoolean();
      int count = 1 + random.nextInt(random.nextInt(20) == 0 ? 900 : 6);
      int before = fields.size();
      List<String> words = new ArrayList<>(List.of(adding ? "HSET" : "HDEL", key));
      for (int i = 0; i < count; i++) {
        String field = name(count + 3);
        words.add(field);
        if (adding) {
          fields.put(field, count > 6 ? "v" + random.nextLong() : text());
          words.add(fields.get(field));
        } else {
          fields.remove(field);
        }
      }
      expect(integer(Math.abs(fields.size() - before)), words.toArray(String[]::new));
      if (fields.isEmpty()) {
        model.remove(key);
      }
    }

    private void check(String key) {
      Value value = model.get(key);
      expect(integer(value == null ? -2 : value.expiresAtMs), "PEXPIRETIME", key);
      if (value != null && value.text != null) {
        expect(bulk(value.text), "GET", key);
      } else if (value != null) {
        Map<String, String> found = new HashMap<>();
        call("HGETALL", key).asMap().forEach((field, text) -> found.put(field, text.asString()));
        assertThat(found).isEqualTo(value.fields);
      }
    }

    /** Returns one of some names, of which a few are too long to lie in their record. */
    private String name(int count) {
      int number = random.nextInt(count);
      return "n".repeat(number % 29 == 1 ? 478 + number % 3 : number % 71 == 2 ? 3000 : 1) + number;
    }

    private String text() {
      int length =
          random.nextInt(150) == 0
              ? random.nextInt(600_000)
              : random.nextBoolean()
                  ? random.nextInt(100)
                  : Math.max(0, EDGES[random.nextInt(EDGES.length)] + random.nextInt(-2, 3));
      String pattern = Long.toHexString(random.nextLong()) + "-";
      return pattern.repeat(length / pattern.length() + 1).substring(0, length);
    }

    private void expect(RespValue reply, String... words) {
      assertThat(call(words)).as(words[0]).isEqualTo(reply);
    }

    private RespValue call(String... words) {
      return peer.send(Peer.command(words)).read();
    }
  }
}
