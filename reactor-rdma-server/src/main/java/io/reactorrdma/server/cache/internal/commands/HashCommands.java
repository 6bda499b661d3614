package io.reactorrdma.server.cache.internal.commands;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.nil;
import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.server.cache.internal.storage.Hash;
import io.reactorrdma.server.cache.internal.storage.Keyspace;
import io.reactorrdma.server.cache.internal.storage.Keyspace.KeyCommand;
import io.reactorrdma.server.cache.internal.storage.Records;
import io.reactorrdma.server.cache.internal.storage.Table;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.math.BigDecimal;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/** HSET, HGET and their kin. Thread-safe. */
public final class HashCommands implements CommandSet {
  /** As in Valkey, one HSCAN returns all of a hash that has no more fields than this. */
  private static final int SMALL_HASH = 128;

  private static final int MAX_RANDOM_FIELDS = 65_536;

  /** What a reply holds for one field. */
  private interface Part<T> {
    T copy(Copies copies, Records records, int field);
  }

  private final Keyspace keys;

  public HashCommands(Keyspace keys) {
    this.keys = keys;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("HSET", -4, writing(HashCommands::setAll))
        .immediate("HMSET", -4, writing(HashCommands::setAll).andThen(added -> RespValue.ok()))
        .immediate("HSETNX", 4, writing(HashCommands::setIfAbsent))
        .immediate("HDEL", -3, writing(HashCommands::delete))
        .immediate("HINCRBY", 4, writing(HashCommands::incrBy))
        .immediate("HINCRBYFLOAT", 4, writing(HashCommands::incrByFloat))
        .immediate("HGET", 3, reading(HashCommands::get))
        .immediate("HMGET", -3, reading(HashCommands::getMany))
        .immediate("HEXISTS", 3, reading(HashCommands::exists))
        .immediate("HSTRLEN", 3, reading(HashCommands::valueLength))
        .immediate("HLEN", 2, reading((request, hash) -> integer(hash.size())))
        .immediate("HKEYS", 2, reading((request, hash) -> array(all(hash, Copies::key))))
        .immediate("HVALS", 2, reading((request, hash) -> array(all(hash, Copies::value))))
        .immediate("HGETALL", 2, reading(HashCommands::getAll))
        .immediate("HSCAN", -3, reading(HashCommands::scan))
        .immediate("HRANDFIELD", -2, reading(HashCommands::randomFields));
  }

  private Function<Request, RespValue> reading(BiFunction<Request, Hash, RespValue> command) {
    return keys.reading(onHash(command));
  }

  private Function<Request, RespValue> writing(BiFunction<Request, Hash, RespValue> command) {
    return keys.writing(onHash(command));
  }

  private static KeyCommand onHash(BiFunction<Request, Hash, RespValue> command) {
    return (request, shard, hash, entry) -> command.apply(request, new Hash(shard, hash, entry));
  }

  private static RespValue setAll(Request request, Hash hash) {
    if (request.size() % 2 != 0) {
      throw RespException.wrongNumberOfArguments(request.name());
    }
    byte[][] words = new byte[request.size() - 2][];
    Arrays.setAll(words, i -> request.bytes(i + 2));
    return integer(hash.putAll(request.bytes(1), words));
  }

  private static RespValue setIfAbsent(Request request, Hash hash) {
    return hash.find(request.bytes(2)) == NONE ? setAll(request, hash) : integer(0);
  }

  private static RespValue delete(Request request, Hash hash) {
    int removed = 0;
    for (int i = 2; i < request.size(); i++) {
      removed += hash.delete(request.bytes(i)) ? 1 : 0;
    }
    return integer(removed);
  }

  private static RespValue incrBy(Request request, Hash hash) {
    long by = request.integer(3);
    byte[] old = Arithmetic.textOf(hash.records, hash.find(request.bytes(2)));
    RespValue sum = integer(Arithmetic.add(old, by, "ERR hash value is not an integer"));
    hash.putAll(request.bytes(1), request.bytes(2), sum.asBytes());
    return sum;
  }

  private static RespValue incrByFloat(Request request, Hash hash) {
    BigDecimal by = Arithmetic.parseFloat(request.bytes(3), Arithmetic.NOT_A_FLOAT);
    if (by == null) {
      throw new RespException("ERR value is NaN or Infinity");
    }
    byte[] old = Arithmetic.textOf(hash.records, hash.find(request.bytes(2)));
    byte[] sum = Arithmetic.add(Arithmetic.parseFloat(old, "ERR hash value is not a float"), by);
    hash.putAll(request.bytes(1), request.bytes(2), sum);
    return bulk(sum);
  }

  private static RespValue get(Request request, Hash hash) {
    int field = hash.find(request.bytes(2));
    return field == NONE
        ? nil()
        : Copies.wholeReply(request, hash.records, field, 0, hash.records.valueLength(field));
  }

  private static RespValue getMany(Request request, Hash hash) {
    try (Copies copies = new Copies()) {
      return array(
          IntStream.range(2, request.size())
              .map(i -> hash.find(request.bytes(i)))
              .mapToObj(f -> f == NONE ? nil() : copies.repeatableValue(request, hash.records, f))
              .toList());
    }
  }

  private static RespValue exists(Request request, Hash hash) {
    return integer(hash.find(request.bytes(2)) == NONE ? 0 : 1);
  }

  private static RespValue valueLength(Request request, Hash hash) {
    int field = hash.find(request.bytes(2));
    return integer(field == NONE ? 0 : hash.records.valueLength(field));
  }

  private static RespValue getAll(Request request, Hash hash) {
    return new RespValue.MapValue(all(hash, HashCommands::pair));
  }

  private static Map.Entry<RespValue, RespValue> pair(Copies copies, Records records, int field) {
    return Map.entry(copies.key(records, field), copies.value(records, field));
  }

  private static <T> List<T> all(Hash hash, Part<T> part) {
    List<T> parts = new ArrayList<>();
    try (Copies copies = new Copies()) {
      hash.forEach(field -> parts.add(part.copy(copies, hash.records, field)));
    }
    return parts;
  }

  private static RespValue scan(Request request, Hash hash) {
    long cursor = ScanOptions.cursor(request, 2);
    List<RespValue> found = new ArrayList<>();
    if (hash.size() == 0) {
      return ScanOptions.reply(0, found);
    }
    ScanOptions options = ScanOptions.parse(request, true);
    try (Copies copies = new Copies()) {
      long next =
          hash.scan(
              Long.compareUnsigned(cursor, Table.END) < 0 ? cursor : Table.END,
              hash.size() <= SMALL_HASH ? Long.MAX_VALUE : options.count(),
              field -> {
                RespValue name = copies.key(hash.records, field);
                if (!options.matches(name.asBytes())) {
                  copies.discard(name);
                } else if (options.values()) {
                  Collections.addAll(found, name, copies.value(hash.records, field));
                } else {
                  found.add(name);
                }
              });
      return ScanOptions.reply(next % Table.END, found);
    }
  }

  private static RespValue randomFields(Request request, Hash hash) {
    long count = request.size() == 2 ? 1 : request.integer(2);
    boolean withValues = request.size() == 4 && request.is(3, "WITHVALUES");
    if (request.size() > 3 && !withValues) {
      throw RespException.syntaxError();
    } else if (count < -MAX_RANDOM_FIELDS) {
      throw new RespException(
          "ERR value is out of range, the least count is -" + MAX_RANDOM_FIELDS);
    }
    List<RespValue> reply = new ArrayList<>();
    Map<Integer, RespValue> repeatedNames = new HashMap<>();
    try (Copies copies = new Copies()) {
      for (int field : pick(hash, count)) {
        RespValue name =
            count < 0
                ? repeatedNames.computeIfAbsent(field, f -> copies.key(hash.records, f))
                : copies.key(hash.records, field);
        if (!withValues) {
          reply.add(name);
        } else if (request.session().version() == RespVersion.RESP3) {
          reply.add(array(name, copies.repeatableValue(request, hash.records, field)));
        } else {
          Collections.addAll(reply, name, copies.repeatableValue(request, hash.records, field));
        }
      }
    }
    if (request.size() == 2) {
      return reply.isEmpty() ? nil() : reply.get(0);
    }
    return array(reply);
  }

  /** Returns some fields at random. A negative count allows repeats. */
  private static int[] pick(Hash hash, long count) {
    IntBuffer all = IntBuffer.allocate(hash.size());
    hash.forEach(all::put);
    int[] fields = all.array();
    ThreadLocalRandom random = ThreadLocalRandom.current();
    if (count < 0 && fields.length > 0) {
      return random.ints(-count, 0, fields.length).map(i -> fields[i]).toArray();
    }
    int picks = (int) Math.min(Math.max(0, count), fields.length);
    for (int i = 0; i < picks; i++) {
      int other = random.nextInt(i, fields.length);
      int picked = fields[other];
      fields[other] = fields[i];
      fields[i] = picked;
    }
    return picks == fields.length ? fields : Arrays.copyOf(fields, picks);
  }
}
