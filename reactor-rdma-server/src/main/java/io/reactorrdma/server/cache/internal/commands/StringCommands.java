package io.reactorrdma.server.cache.internal.commands;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.nil;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.server.cache.internal.storage.Records.NEVER;
import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RequestDecoder;
import io.reactorrdma.server.cache.internal.storage.Keyspace;
import io.reactorrdma.server.cache.internal.storage.Keyspace.KeyCommand;
import io.reactorrdma.server.cache.internal.storage.Shard;
import io.reactorrdma.server.cache.internal.storage.ValueBuffers;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** GET, SET and their kin. Thread-safe. */
public final class StringCommands implements CommandSet {
  private static final SetOptions NX = new SetOptions(true, false, false, false, NEVER);
  private static final SetOptions GET = new SetOptions(false, false, true, false, NEVER);

  private final Keyspace keys;

  public StringCommands(Keyspace keys) {
    this.keys = keys;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("GET", 2, keys.reading(StringCommands::get))
        .immediate("GETDEL", 2, keys.reading(StringCommands::getDel))
        .immediate("GETEX", -2, keys.evicting(keys.reading(StringCommands::getEx)))
        .immediate("GETRANGE", 4, keys.reading(StringCommands::getRange))
        .immediate("STRLEN", 2, keys.reading(StringCommands::length))
        .immediate("SET", -3, keys.writing(set(2, SetOptions::ofSet)))
        .immediate("GETSET", 3, keys.writing(set(2, request -> GET)))
        .immediate("SETEX", 4, keys.writing(setExpiring(Expiry.EX)))
        .immediate("PSETEX", 4, keys.writing(setExpiring(Expiry.PX)))
        .immediate(
            "SETNX",
            3,
            keys.writing(set(2, request -> NX)).andThen(reply -> integer(reply.isNil() ? 0 : 1)))
        .immediate("APPEND", 3, keys.writing(StringCommands::append))
        .immediate("SETRANGE", 4, keys.writing(StringCommands::setRange))
        .immediate("INCR", 2, keys.writing(increment(request -> 1)))
        .immediate("DECR", 2, keys.writing(increment(request -> -1)))
        .immediate("INCRBY", 3, keys.writing(increment(request -> request.integer(2))))
        .immediate("DECRBY", 3, keys.writing(increment(StringCommands::decrement)))
        .immediate("INCRBYFLOAT", 3, keys.writing(StringCommands::incrByFloat))
        .immediate("MGET", -2, keys.lockingKeys(1, this::getAll))
        .immediate("MSET", -3, keys.lockingKeys(2, request -> setAll(request, false)))
        .immediate("MSETNX", -3, keys.lockingKeys(2, request -> setAll(request, true)));
    List.of("SET", "GETSET", "SETEX", "PSETEX", "SETNX", "MSET", "MSETNX")
        .forEach(builder::bufferArguments);
  }

  private static RespValue get(Request request, Shard shard, int hash, int entry) {
    return entry == NONE
        ? nil()
        : Copies.wholeReply(request, shard.records, entry, 0, shard.stringLength(entry));
  }

  private static RespValue length(Request request, Shard shard, int hash, int entry) {
    return integer(shard.stringLength(entry));
  }

  /** Returns a string that is to be parsed as a number, or fails if the entry is not a string. */
  private static byte[] number(Shard shard, int entry) {
    shard.stringLength(entry);
    return Arithmetic.textOf(shard.records, entry);
  }

  /** Stores a value under the key in word 1, and keeps its expiry. */
  private static void put(Request request, Shard shard, int hash, int old, byte[] value) {
    shard.reserve(old, Shard.sizeOf(request.bytes(1), value.length));
    shard.putString(old, request.bytes(1), hash, value, shard.expiresAtMs(old));
  }

  /** Stores a word under a key, for a command that has reserved {@code commandBytes}. */
  private static void store(
      Request request,
      int word,
      Shard shard,
      byte[] key,
      int hash,
      int old,
      long expiresAtMs,
      long commandBytes) {
    if (request.length(word) < ValueBuffers.MIN_BYTES) {
      shard.putString(old, key, hash, request.bytes(word), expiresAtMs);
      return;
    }
    ByteBuf value = request.retainedBuffer(word);
    try {
      shard.putLargeString(old, key, hash, value, expiresAtMs, commandBytes);
    } finally {
      value.release();
    }
  }

  private static RespValue getDel(Request request, Shard shard, int hash, int entry) {
    RespValue value = get(request, shard, hash, entry);
    if (entry != NONE) {
      shard.remove(entry);
    }
    return value;
  }

  private static RespValue getEx(Request request, Shard shard, int hash, int entry) {
    SetOptions options = SetOptions.parse(request, false);
    RespValue value = get(request, shard, hash, entry);
    if (entry != NONE && !options.keep()) {
      Expiry.apply(shard, entry, options.expiresAtMs());
    }
    return value;
  }

  private static RespValue getRange(Request request, Shard shard, int hash, int entry) {
    long start = request.integer(2);
    long end = request.integer(3);
    int length = shard.stringLength(entry);
    long from = start < 0 ? Math.max(0, length + start) : start;
    long last = Math.min(length - 1L, end < 0 ? Math.max(0, length + end) : end);
    if (entry == NONE || from > last || (start < 0 && start > end)) {
      return bulk("");
    }
    return Copies.wholeReply(request, shard.records, entry, (int) from, (int) (last + 1 - from));
  }

  private static KeyCommand setExpiring(Expiry expiry) {
    return set(3, request -> SetOptions.expiringAt(expiry.parsePositive(request, 2)));
  }

  private static KeyCommand set(int valueWord, Function<Request, SetOptions> parser) {
    return (request, shard, hash, old) -> {
      SetOptions options = parser.apply(request);
      boolean refused = old == NONE ? options.ifPresent() : options.ifAbsent();
      RespValue reply = options.get() ? get(request, shard, hash, old) : refused ? nil() : ok();
      if (refused) {
        return reply;
      }
      byte[] key = request.bytes(1);
      long size = Shard.sizeOf(key, request.length(valueWord));
      shard.reserve(old, size);
      if (!Expiry.hasCome(options.expiresAtMs())) {
        long expiresAtMs = options.keep() ? shard.expiresAtMs(old) : options.expiresAtMs();
        store(request, valueWord, shard, key, hash, old, expiresAtMs, size);
      } else if (old != NONE) {
        shard.remove(old);
      }
      return reply;
    };
  }

  private static RespValue append(Request request, Shard shard, int hash, int entry) {
    return edit(request, shard, hash, entry, shard.stringLength(entry));
  }

  private static RespValue setRange(Request request, Shard shard, int hash, int entry) {
    long offset = request.integer(2);
    if (offset < 0) {
      throw new RespException("ERR offset is out of range");
    }
    int length = shard.stringLength(entry);
    return request.bytes(3).length == 0
        ? integer(length)
        : edit(request, shard, hash, entry, offset);
  }

  /** Writes the request's last word at an offset. */
  private static RespValue edit(Request request, Shard shard, int hash, int entry, long offset) {
    byte[] part = request.bytes(request.size() - 1);
    if (offset > RequestDecoder.MAX_BULK_BYTES - part.length) {
      throw new RespException("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
    }
    return integer(shard.overwrite(entry, request.bytes(1), hash, (int) offset, part));
  }

  private static long decrement(Request request) {
    if (request.integer(2) == Long.MIN_VALUE) {
      throw new RespException("ERR decrement would overflow");
    }
    return -request.integer(2);
  }

  private static KeyCommand increment(ToLongFunction<Request> amount) {
    return (request, shard, hash, entry) -> {
      long by = amount.applyAsLong(request);
      long sum = Arithmetic.add(number(shard, entry), by, Arithmetic.NOT_AN_INTEGER);
      put(request, shard, hash, entry, Long.toString(sum).getBytes(US_ASCII));
      return integer(sum);
    };
  }

  private static RespValue incrByFloat(Request request, Shard shard, int hash, int entry) {
    BigDecimal old = Arithmetic.parseFloat(number(shard, entry), Arithmetic.NOT_A_FLOAT);
    BigDecimal by = Arithmetic.parseFloat(request.bytes(2), Arithmetic.NOT_A_FLOAT);
    byte[] sum = Arithmetic.add(old, by);
    put(request, shard, hash, entry, sum);
    return bulk(sum);
  }

  private RespValue getAll(Request request) {
    List<RespValue> values = new ArrayList<>(request.size() - 1);
    try (Copies copies = new Copies()) {
      for (int word = 1; word < request.size(); word++) {
        long place = keys.locate(request, word);
        Shard shard = keys.shard(place);
        int entry = keys.find(request, word, place);
        boolean isString = entry != NONE && !shard.isHash(entry);
        values.add(isString ? copies.repeatableValue(request, shard.records, entry) : nil());
      }
      return RespValue.array(values);
    }
  }

  private RespValue setAll(Request request, boolean ifAllAbsent) {
    if (request.size() % 2 == 0) {
      throw RespException.wrongNumberOfArguments(request.name());
    }
    long bytes = 0;
    long growth = 0;
    for (int word = 1; word < request.size(); word += 2) {
      byte[] key = request.bytes(word);
      long place = keys.locate(request, word);
      int old = keys.find(request, word, place);
      if (ifAllAbsent && old != NONE) {
        return integer(0);
      }
      long size = Shard.sizeOf(key, request.length(word + 1));
      bytes += size;
      growth += Math.max(0, size - (old == NONE ? 0 : keys.shard(place).sizeOf(old, key.length)));
    }
    keys.budget.checkFits(bytes);
    keys.shard(keys.locate(request, 1)).claim(growth);
    for (int word = 1; word < request.size(); word += 2) {
      long place = keys.locate(request, word);
      int old = keys.find(request, word, place);
      byte[] key = request.bytes(word);
      store(request, word + 1, keys.shard(place), key, (int) place, old, NEVER, bytes);
    }
    return ifAllAbsent ? integer(1) : ok();
  }
}
