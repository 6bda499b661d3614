package io.reactorrdma.server.cache.internal.commands;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.server.cache.internal.storage.Records.NEVER;
import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.internal.storage.Keyspace;
import io.reactorrdma.server.cache.internal.storage.Keyspace.KeyCommand;
import io.reactorrdma.server.cache.internal.storage.Rename;
import io.reactorrdma.server.cache.internal.storage.Shard;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.internal.Glob;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;

/** The commands that work on keys of any type. Thread-safe. */
public final class KeyCommands implements CommandSet {
  /** How many keys a long scan copies before it drops those that do not match. */
  private static final int SCAN_BATCH = 1024;

  private final Keyspace keys;

  public KeyCommands(Keyspace keys) {
    this.keys = keys;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("DEL", -2, keys.lockingKeys(1, request -> count(request, true)))
        .immediate("UNLINK", -2, keys.lockingKeys(1, request -> count(request, true)))
        .immediate("EXISTS", -2, keys.lockingKeys(1, request -> count(request, false)))
        .immediate("RENAME", 3, keys.lockingKeys(1, request -> rename(request, false)))
        .immediate("RENAMENX", 3, keys.lockingKeys(1, request -> rename(request, true)))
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

  private RespValue count(Request request, boolean remove) {
    int found = 0;
    for (int word = 1; word < request.size(); word++) {
      long place = keys.locate(request, word);
      int entry = keys.find(request, word, place);
      if (entry != NONE) {
        found++;
        if (remove) {
          keys.shard(place).remove(entry);
        }
      }
    }
    return integer(found);
  }

  private RespValue rename(Request request, boolean ifAbsent) {
    Rename.Key from = key(request, 1);
    Rename.Key to = key(request, 2);
    int source = from.shard().find(from.name(), from.hash());
    if (source == NONE) {
      throw new RespException("ERR no such key");
    } else if (Arrays.equals(from.name(), to.name())) {
      return ifAbsent ? integer(0) : ok();
    }
    int target = to.shard().find(to.name(), to.hash());
    if (ifAbsent && target != NONE) {
      return integer(0);
    }
    long size = from.shard().sizeOf(source, to.name().length);
    keys.budget.checkFits(size);
    to.shard().checkAddressable(size);
    from.shard().touch(source);
    to.shard().claim(size - from.shard().sizeOf(source, from.name().length));
    if (target != NONE) {
      to.shard().remove(target);
    }
    Rename.move(from, to, keys.chunks);
    return ifAbsent ? integer(1) : ok();
  }

  private Rename.Key key(Request request, int word) {
    long place = keys.locate(request, word);
    return new Rename.Key(keys.shard(place), request.bytes(word), (int) place);
  }

  private static RespValue type(Request request, Shard shard, int hash, int entry) {
    return RespValue.simple(entry == NONE ? "none" : shard.type(entry));
  }

  private static KeyCommand expire(Expiry expiry) {
    return (request, shard, hash, entry) -> {
      Conditions conditions = Conditions.parse(request);
      long timeMs = expiry.parse(request, 2);
      if (entry == NONE || !conditions.allow(shard.expiresAtMs(entry), timeMs)) {
        return integer(0);
      }
      Expiry.apply(shard, entry, timeMs);
      return integer(1);
    };
  }

  private static RespValue persist(Request request, Shard shard, int hash, int entry) {
    if (shard.expiresAtMs(entry) == NEVER) {
      return integer(0);
    }
    shard.expireAt(entry, NEVER);
    return integer(1);
  }

  private static KeyCommand timeToLive(Expiry expiry) {
    return (request, shard, hash, entry) -> {
      if (entry == NONE) {
        return integer(-2);
      }
      long timeMs = shard.expiresAtMs(entry);
      return integer(timeMs == NEVER ? -1 : expiry.format(timeMs));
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
    List<RespValue> batch = new ArrayList<>();
    try (Copies copies = new Copies()) {
      ObjIntConsumer<Shard> visitor =
          (shard, entry) -> {
            if (shard.database(entry) == database
                && !shard.records.isExpired(entry)
                && (options.type() == null || shard.type(entry).equals(options.type()))) {
              batch.add(copies.key(shard.records, entry));
            }
          };
      long next = cursor;
      long left = options.count();
      do {
        next = keys.scan(next, Math.min(left, SCAN_BATCH), visitor);
        left -= SCAN_BATCH;
        // A pattern can be slow, so it is matched after the locks are released.
        for (RespValue key : batch) {
          if (options.matches(key.asBytes())) {
            found.add(key);
          } else {
            copies.discard(key);
          }
        }
        batch.clear();
      } while (next != 0 && left > 0);
      return next;
    }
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
      if (currentMs == NEVER) {
        return !xx && !gt;
      }
      return !nx && (!gt || nextMs > currentMs) && (!lt || nextMs < currentMs);
    }
  }
}
