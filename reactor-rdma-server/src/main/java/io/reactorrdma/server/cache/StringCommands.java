package io.reactorrdma.server.cache;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.nil;
import static io.reactorrdma.resp.RespValue.ok;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RequestDecoder;
import io.reactorrdma.server.cache.Keyspace.KeyCommand;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** GET, SET and their kin. Thread-safe. */
final class StringCommands implements CommandSet {
  private static final SetOptions GET = new SetOptions(false, false, true, false, Entry.NEVER);

  private final Keyspace keys;

  StringCommands(Keyspace keys) {
    this.keys = keys;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("GET", 2, keys.reading((request, shard, hash, entry) -> valueOf(entry)))
        .immediate("GETDEL", 2, keys.reading(StringCommands::getDel))
        .immediate("GETEX", -2, keys.reading(StringCommands::getEx))
        .immediate("GETRANGE", 4, keys.reading(StringCommands::getRange))
        .immediate(
            "STRLEN", 2, keys.reading((request, shard, hash, entry) -> integer(length(entry))))
        .immediate("SET", -3, keys.writing(set(2, SetOptions::ofSet)))
        .immediate("GETSET", 3, keys.writing(set(2, request -> GET)))
        .immediate("SETEX", 4, keys.writing(setExpiring(Expiry.EX)))
        .immediate("PSETEX", 4, keys.writing(setExpiring(Expiry.PX)))
        .immediate("SETNX", 3, keys.writing(StringCommands::setNx))
        .immediate("APPEND", 3, keys.writing(this::append))
        .immediate("SETRANGE", 4, keys.writing(this::setRange))
        .immediate("INCR", 2, keys.writing(increment(request -> 1)))
        .immediate("DECR", 2, keys.writing(increment(request -> -1)))
        .immediate("INCRBY", 3, keys.writing(increment(request -> request.integer(2))))
        .immediate("DECRBY", 3, keys.writing(increment(StringCommands::decrement)))
        .immediate("INCRBYFLOAT", 3, keys.writing(StringCommands::incrByFloat))
        .immediate("MGET", -2, request -> keys.lockingKeys(request, 1, () -> getAll(request)))
        .immediate(
            "MSET", -3, request -> keys.lockingKeys(request, 2, () -> setAll(request, false)))
        .immediate(
            "MSETNX", -3, request -> keys.lockingKeys(request, 2, () -> setAll(request, true)));
  }

  private static RespValue valueOf(@Nullable Entry entry) {
    return entry == null ? nil() : entry.string();
  }

  private static int length(@Nullable Entry entry) {
    return entry == null ? 0 : entry.stringLength();
  }

  private static RespValue getDel(Request request, Shard shard, int hash, @Nullable Entry entry) {
    RespValue value = valueOf(entry);
    if (entry != null) {
      shard.remove(entry);
    }
    return value;
  }

  private static RespValue getEx(Request request, Shard shard, int hash, @Nullable Entry entry) {
    SetOptions options = SetOptions.ofGetEx(request);
    RespValue value = valueOf(entry);
    if (entry != null && !options.keep()) {
      Expiry.apply(shard, entry, options.expiresAtMs());
    }
    return value;
  }

  private static RespValue getRange(Request request, Shard shard, int hash, @Nullable Entry entry) {
    long start = request.integer(2);
    long end = request.integer(3);
    int length = length(entry);
    long from = start < 0 ? Math.max(0, length + start) : start;
    long last = Math.min(length - 1L, end < 0 ? Math.max(0, length + end) : end);
    if (entry == null || from > last || (start < 0 && start > end)) {
      return bulk("");
    }
    return bulk(entry.range((int) from, (int) last + 1));
  }

  private static KeyCommand setExpiring(Expiry expiry) {
    return set(3, request -> SetOptions.expiringAt(expiry.parsePositive(request, 2)));
  }

  private static KeyCommand set(int valueWord, Function<Request, SetOptions> parser) {
    return (request, shard, hash, old) -> {
      SetOptions options = parser.apply(request);
      boolean refused = old == null ? options.ifPresent() : options.ifAbsent();
      RespValue reply = options.get() ? valueOf(old) : refused ? nil() : ok();
      if (!refused) {
        Entry entry = shard.put(old, request.bytes(1), hash, bulk(request.bytes(valueWord)));
        if (!options.keep()) {
          Expiry.apply(shard, entry, options.expiresAtMs());
        }
      }
      return reply;
    };
  }

  private static RespValue setNx(Request request, Shard shard, int hash, @Nullable Entry old) {
    if (old == null) {
      shard.put(null, request.bytes(1), hash, bulk(request.bytes(2)));
    }
    return integer(old == null ? 1 : 0);
  }

  private RespValue append(Request request, Shard shard, int hash, @Nullable Entry entry) {
    return edit(request, shard, hash, entry, length(entry));
  }

  private RespValue setRange(Request request, Shard shard, int hash, @Nullable Entry entry) {
    long offset = request.integer(2);
    if (offset < 0) {
      throw new RespException("ERR offset is out of range");
    }
    int length = length(entry);
    return request.bytes(3).length == 0
        ? integer(length)
        : edit(request, shard, hash, entry, offset);
  }

  /** Writes the request's last word at an offset. */
  private RespValue edit(
      Request request, Shard shard, int hash, @Nullable Entry entry, long offset) {
    byte[] key = request.bytes(1);
    byte[] part = request.bytes(request.size() - 1);
    if (offset > RequestDecoder.MAX_BULK_BYTES - part.length) {
      throw new RespException("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
    }
    keys.checkFits(Entry.sizeOf(key, offset + part.length));
    Editable text =
        entry != null && entry.value instanceof Editable editable
            ? editable
            : new Editable(entry == null ? new byte[0] : entry.string().asBytes());
    long room = Math.min(RequestDecoder.MAX_BULK_BYTES, keys.maxBytes - Entry.sizeOf(key, 0));
    text.write((int) offset, part, (int) room);
    shard.put(entry, key, hash, text);
    return integer(text.length());
  }

  private static long decrement(Request request) {
    if (request.integer(2) == Long.MIN_VALUE) {
      throw new RespException("ERR decrement would overflow");
    }
    return -request.integer(2);
  }

  private static KeyCommand increment(ToLongFunction<Request> amount) {
    String notAnInteger = RespException.notAnInteger().getMessage();
    return (request, shard, hash, entry) -> {
      long by = amount.applyAsLong(request);
      long old =
          entry == null ? 0 : Arithmetic.parseInteger(entry.string().asBytes(), notAnInteger);
      long sum = Arithmetic.add(old, by);
      shard.put(entry, request.bytes(1), hash, bulk(Long.toString(sum)));
      return integer(sum);
    };
  }

  private static RespValue incrByFloat(
      Request request, Shard shard, int hash, @Nullable Entry entry) {
    BigDecimal old =
        entry == null
            ? BigDecimal.ZERO
            : Arithmetic.parseFloat(entry.string().asBytes(), Arithmetic.NOT_A_FLOAT);
    BigDecimal by = Arithmetic.parseFloat(request.bytes(2), Arithmetic.NOT_A_FLOAT);
    return shard.put(entry, request.bytes(1), hash, bulk(Arithmetic.add(old, by))).string();
  }

  private RespValue getAll(Request request) {
    List<RespValue> values = new ArrayList<>(request.size() - 1);
    for (int word = 1; word < request.size(); word++) {
      Entry entry = keys.find(request, word);
      if (entry != null && entry.value instanceof Editable) {
        // Frozen, so that naming the key a million times does not make a million copies.
        keys.shard(keys.locate(request, word)).put(entry, entry.key, entry.hash, entry.string());
      }
      values.add(entry == null || entry.value instanceof Hash ? nil() : entry.string());
    }
    return RespValue.array(values);
  }

  private RespValue setAll(Request request, boolean ifAllAbsent) {
    if (request.size() % 2 == 0) {
      throw RespException.wrongNumberOfArguments(request.name());
    }
    long bytes = 0;
    for (int word = 1; word < request.size(); word += 2) {
      if (ifAllAbsent && keys.find(request, word) != null) {
        return integer(0);
      }
      bytes += Entry.sizeOf(request.bytes(word), request.bytes(word + 1).length);
    }
    keys.checkFits(bytes);
    for (int word = 1; word < request.size(); word += 2) {
      keys.replace(request, word, bulk(request.bytes(word + 1)), Entry.NEVER);
    }
    return ifAllAbsent ? integer(1) : ok();
  }
}
