package io.reactorrdma.server.cache;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Keyspace.KeyCommand;
import io.reactorrdma.server.internal.Glob;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The commands that work on keys of any type. Thread-safe. */
final class KeyCommands implements CommandSet {
  private final Keyspace keys;

  KeyCommands(Keyspace keys) {
    this.keys = keys;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("DEL", -2, onAllKeys(request -> count(request, true)))
        .immediate("UNLINK", -2, onAllKeys(request -> count(request, true)))
        .immediate("EXISTS", -2, onAllKeys(request -> count(request, false)))
        .immediate("RENAME", 3, onAllKeys(request -> rename(request, false)))
        .immediate("RENAMENX", 3, onAllKeys(request -> rename(request, true)))
        .immediate("TYPE", 2, keys.reading(KeyCommands::type))
        .immediate("EXPIRE", -3, keys.writing(expire(Expiry.EX)))
        .immediate("PEXPIRE", -3, keys.writing(expire(Expiry.PX)))
        .immediate("EXPIREAT", -3, keys.writing(expire(Expiry.EXAT)))
        .immediate("PEXPIREAT", -3, keys.writing(expire(Expiry.PXAT)))
        .immediate("PERSIST", 2, keys.writing(KeyCommands::persist))
        .immediate("TTL", 2, keys.reading(timeToLive(Expiry.EX)))
        .immediate("PTTL", 2, keys.reading(timeToLive(Expiry.PX)))
        .immediate("EXPIRETIME", 2, keys.reading(timeToLive(Expiry.EXAT)))
        .immediate("PEXPIRETIME", 2, keys.reading(timeToLive(Expiry.PXAT)))
        .immediate("KEYS", 2, this::listKeys)
        .immediate("SCAN", -2, this::scan)
        .immediate("DBSIZE", 1, request -> integer(keys.sum(s -> s.keys[database(request)])))
        .immediate("FLUSHDB", -1, request -> flush(request, s -> s.clear(database(request))))
        .immediate("FLUSHALL", -1, request -> flush(request, Shard::clear));
  }

  private static int database(Request request) {
    return request.session().database();
  }

  private Function<Request, RespValue> onAllKeys(Function<Request, RespValue> command) {
    return request -> keys.lockingKeys(request, 1, () -> command.apply(request));
  }

  private RespValue count(Request request, boolean remove) {
    int found = 0;
    for (int word = 1; word < request.size(); word++) {
      Entry entry = keys.find(request, word);
      if (entry != null) {
        found++;
        if (remove) {
          keys.shard(keys.locate(request, word)).remove(entry);
        }
      }
    }
    return integer(found);
  }

  private RespValue rename(Request request, boolean ifAbsent) {
    Entry source = keys.find(request, 1);
    if (source == null) {
      throw new RespException("ERR no such key");
    } else if (ifAbsent && keys.find(request, 2) != null) {
      return integer(0);
    }
    keys.checkFits(Entry.sizeOf(request.bytes(2), source.value));
    long expiresAtMs = source.expiresAtMs;
    keys.shard(keys.locate(request, 1)).remove(source);
    keys.replace(request, 2, source.value, expiresAtMs);
    return ifAbsent ? integer(1) : ok();
  }

  private static RespValue type(Request request, Shard shard, int hash, @Nullable Entry entry) {
    return RespValue.simple(entry == null ? "none" : entry.type());
  }

  private static KeyCommand expire(Expiry expiry) {
    return (request, shard, hash, entry) -> {
      Conditions conditions = Conditions.parse(request);
      long timeMs = expiry.parse(request, 2);
      if (entry == null || !conditions.allow(entry.expiresAtMs, timeMs)) {
        return integer(0);
      }
      Expiry.apply(shard, entry, timeMs);
      return integer(1);
    };
  }

  private static RespValue persist(Request request, Shard shard, int hash, @Nullable Entry entry) {
    if (entry == null || entry.expiresAtMs == Entry.NEVER) {
      return integer(0);
    }
    shard.expireAt(entry, Entry.NEVER);
    return integer(1);
  }

  private static KeyCommand timeToLive(Expiry expiry) {
    return (request, shard, hash, entry) -> {
      if (entry == null) {
        return integer(-2);
      }
      return integer(entry.expiresAtMs == Entry.NEVER ? -1 : expiry.format(entry.expiresAtMs));
    };
  }

  private RespValue listKeys(Request request) {
    ScanOptions all = new ScanOptions(Long.MAX_VALUE, new Glob(request.bytes(1)), null, false);
    List<RespValue> found = new ArrayList<>();
    collect(request, 0, all, found);
    return RespValue.array(found);
  }

  private RespValue scan(Request request) {
    long cursor = ScanOptions.cursor(request, 1);
    List<RespValue> found = new ArrayList<>();
    return ScanOptions.reply(
        collect(request, cursor, ScanOptions.parse(request, false), found), found);
  }

  private long collect(Request request, long cursor, ScanOptions options, List<RespValue> found) {
    int database = database(request);
    Consumer<Entry> visitor =
        entry -> {
          if (entry.database() == database
              && !entry.isExpired()
              && (options.type() == null || entry.type().equals(options.type()))) {
            found.add(RespValue.bulk(entry.key));
          }
        };
    long next = keys.scan(cursor, options.count(), visitor);
    // A pattern can be slow, so it is matched after the locks are released.
    found.removeIf(key -> !options.matches(key.asBytes()));
    return next;
  }

  private RespValue flush(Request request, Consumer<Shard> clear) {
    if (request.size() > 2
        || (request.size() == 2 && !request.is(1, "SYNC") && !request.is(1, "ASYNC"))) {
      throw RespException.syntaxError();
    }
    keys.lockingAll(clear);
    return ok();
  }

  /** The options of EXPIRE. */
  private record Conditions(boolean nx, boolean xx, boolean gt, boolean lt) {
    static Conditions parse(Request request) {
      boolean nx = false;
      boolean xx = false;
      boolean gt = false;
      boolean lt = false;
      for (int i = 3; i < request.size(); i++) {
        switch (request.printable(i).toUpperCase(Locale.ROOT)) {
          case "NX" -> nx = true;
          case "XX" -> xx = true;
          case "GT" -> gt = true;
          case "LT" -> lt = true;
          default -> throw new RespException("ERR Unsupported option " + request.printable(i));
        }
      }
      if (nx && (xx || gt || lt)) {
        throw new RespException(
            "ERR NX and XX, GT or LT options at the same time are not compatible");
      } else if (gt && lt) {
        throw new RespException("ERR GT and LT options at the same time are not compatible");
      }
      return new Conditions(nx, xx, gt, lt);
    }

    boolean allow(long currentMs, long nextMs) {
      if (currentMs == Entry.NEVER) {
        return !xx && !gt;
      }
      return !nx && (!gt || nextMs > currentMs) && (!lt || nextMs < currentMs);
    }
  }
}
