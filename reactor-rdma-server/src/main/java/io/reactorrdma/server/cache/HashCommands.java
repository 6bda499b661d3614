package io.reactorrdma.server.cache;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.nil;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.server.cache.Hash.Field;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** HSET, HGET and their kin. Thread-safe. */
final class HashCommands implements CommandSet {
  /** As in Valkey, one HSCAN returns all of a hash that has no more fields than this. */
  private static final int SMALL_HASH = 128;

  private static final int MAX_RANDOM_FIELDS = 65_536;

  /** A command on a hash, which it asks for once it has checked its own arguments. */
  private interface HashCommand extends BiFunction<Request, Supplier<Hash>, RespValue> {}

  private final Keyspace keys;

  HashCommands(Keyspace keys) {
    this.keys = keys;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("HSET", -4, writing((request, hash) -> integer(setAll(request, hash))))
        .immediate("HMSET", -4, writing(this::setAllOk))
        .immediate("HSETNX", 4, writing(this::setIfAbsent))
        .immediate("HDEL", -3, writing(HashCommands::delete))
        .immediate("HINCRBY", 4, writing(this::incrBy))
        .immediate("HINCRBYFLOAT", 4, writing(this::incrByFloat))
        .immediate("HGET", 3, reading((request, hash) -> get(hash.get(), request.bytes(2))))
        .immediate("HMGET", -3, reading(HashCommands::getMany))
        .immediate("HEXISTS", 3, reading(HashCommands::exists))
        .immediate("HSTRLEN", 3, reading(HashCommands::valueLength))
        .immediate("HLEN", 2, reading((request, hash) -> integer(hash.get().table.size())))
        .immediate("HKEYS", 2, reading((request, hash) -> array(all(hash.get(), f -> bulk(f.key)))))
        .immediate("HVALS", 2, reading((request, hash) -> array(all(hash.get(), f -> f.value))))
        .immediate("HGETALL", 2, reading(HashCommands::getAll))
        .immediate("HSCAN", -3, reading(HashCommands::scan))
        .immediate("HRANDFIELD", -2, reading(HashCommands::randomFields));
  }

  /** A missing key reads as an empty hash. */
  private Function<Request, RespValue> reading(HashCommand command) {
    return keys.reading(
        (request, shard, hash, entry) ->
            command.apply(request, () -> entry == null ? new Hash(keys.hasher) : entry.fields()));
  }

  /** A missing key starts as an empty hash, and a hash that ends empty is not kept. */
  private Function<Request, RespValue> writing(HashCommand command) {
    return keys.writing(
        (request, shard, hash, entry) -> {
          Supplier<Hash> fields;
          if (entry == null) {
            Hash created = new Hash(keys.hasher);
            fields = () -> created;
          } else {
            fields = entry::fields;
          }
          RespValue reply = command.apply(request, fields);
          if (fields.get().table.size() > 0) {
            shard.put(entry, request.bytes(1), hash, fields.get());
          } else if (entry != null) {
            shard.remove(entry);
          }
          return reply;
        });
  }

  private void checkRoom(Request request, Hash hash, long growth) {
    keys.checkFits(Entry.sizeOf(request.bytes(1), hash.bytes() + growth));
  }

  private void put(Request request, Hash hash, byte[] value) {
    checkRoom(request, hash, hash.growth(request.bytes(2), value));
    hash.put(request.bytes(2), value);
  }

  private int setAll(Request request, Supplier<Hash> source) {
    if (request.size() % 2 != 0) {
      throw RespException.wrongNumberOfArguments(request.name());
    }
    Hash hash = source.get();
    long growth = 0;
    for (int i = 2; i < request.size(); i += 2) {
      growth += hash.growth(request.bytes(i), request.bytes(i + 1));
    }
    checkRoom(request, hash, growth);
    int added = 0;
    for (int i = 2; i < request.size(); i += 2) {
      added += hash.put(request.bytes(i), request.bytes(i + 1)) ? 1 : 0;
    }
    return added;
  }

  private RespValue setAllOk(Request request, Supplier<Hash> hash) {
    setAll(request, hash);
    return RespValue.ok();
  }

  private RespValue setIfAbsent(Request request, Supplier<Hash> hash) {
    return integer(hash.get().get(request.bytes(2)) == null ? setAll(request, hash) : 0);
  }

  private static RespValue delete(Request request, Supplier<Hash> source) {
    Hash hash = source.get();
    int removed = 0;
    for (int i = 2; i < request.size(); i++) {
      removed += hash.remove(request.bytes(i)) ? 1 : 0;
    }
    return integer(removed);
  }

  private RespValue incrBy(Request request, Supplier<Hash> hash) {
    long by = request.integer(3);
    RespValue old = hash.get().get(request.bytes(2));
    long value =
        old == null
            ? 0
            : Arithmetic.parseInteger(old.asBytes(), "ERR hash value is not an integer");
    RespValue sum = integer(Arithmetic.add(value, by));
    put(request, hash.get(), sum.asBytes());
    return sum;
  }

  private RespValue incrByFloat(Request request, Supplier<Hash> hash) {
    BigDecimal by = Arithmetic.parseFloat(request.bytes(3), Arithmetic.NOT_A_FLOAT);
    if (by == null) {
      throw new RespException("ERR value is NaN or Infinity");
    }
    RespValue old = hash.get().get(request.bytes(2));
    BigDecimal value =
        old == null
            ? BigDecimal.ZERO
            : Arithmetic.parseFloat(old.asBytes(), "ERR hash value is not a float");
    byte[] sum = Arithmetic.add(value, by);
    put(request, hash.get(), sum);
    return bulk(sum);
  }

  private static RespValue get(Hash hash, byte[] field) {
    return Objects.requireNonNullElse(hash.get(field), nil());
  }

  private static RespValue getMany(Request request, Supplier<Hash> source) {
    Hash hash = source.get();
    return array(
        IntStream.range(2, request.size()).mapToObj(i -> get(hash, request.bytes(i))).toList());
  }

  private static RespValue exists(Request request, Supplier<Hash> hash) {
    return integer(hash.get().get(request.bytes(2)) == null ? 0 : 1);
  }

  private static RespValue valueLength(Request request, Supplier<Hash> hash) {
    RespValue value = hash.get().get(request.bytes(2));
    return integer(value == null ? 0 : value.asBytes().length);
  }

  private static RespValue getAll(Request request, Supplier<Hash> hash) {
    return new RespValue.MapValue(
        all(hash.get(), field -> Map.entry(bulk(field.key), field.value)));
  }

  private static <T> List<T> all(Hash hash, Function<Field, T> part) {
    List<T> parts = new ArrayList<>(hash.table.size());
    hash.table.forEach(field -> parts.add(part.apply(field)));
    return parts;
  }

  private static RespValue scan(Request request, Supplier<Hash> hash) {
    long cursor = ScanOptions.cursor(request, 2);
    Table<Field> table = hash.get().table;
    List<RespValue> found = new ArrayList<>();
    if (table.size() == 0) {
      return ScanOptions.reply(0, found);
    }
    ScanOptions options = ScanOptions.parse(request, true);
    long next =
        table.scan(
            Long.compareUnsigned(cursor, Table.END) < 0 ? cursor : Table.END,
            table.size() <= SMALL_HASH ? Long.MAX_VALUE : options.count(),
            field -> {
              if (options.matches(field.key)) {
                found.add(bulk(field.key));
                if (options.values()) {
                  found.add(field.value);
                }
              }
            });
    return ScanOptions.reply(next % Table.END, found);
  }

  private static RespValue randomFields(Request request, Supplier<Hash> hash) {
    long count = request.size() == 2 ? 1 : request.integer(2);
    boolean withValues = request.size() == 4 && request.is(3, "WITHVALUES");
    if (request.size() > 3 && !withValues) {
      throw RespException.syntaxError();
    } else if (count < -MAX_RANDOM_FIELDS) {
      throw new RespException(
          "ERR value is out of range, the least count is -" + MAX_RANDOM_FIELDS);
    }
    List<Field> fields = all(hash.get(), field -> field);
    List<RespValue> reply = new ArrayList<>();
    long picks = count < 0 && !fields.isEmpty() ? -count : Math.min(count, fields.size());
    for (int i = 0; i < picks; i++) {
      // A negative count allows repeats. Otherwise each pick moves out of the way of the next.
      int front = count < 0 ? 0 : i;
      Collections.swap(fields, front, ThreadLocalRandom.current().nextInt(front, fields.size()));
      Field field = fields.get(front);
      if (!withValues) {
        reply.add(bulk(field.key));
      } else if (request.session().version() == RespVersion.RESP3) {
        reply.add(array(bulk(field.key), field.value));
      } else {
        Collections.addAll(reply, bulk(field.key), field.value);
      }
    }
    if (request.size() == 2) {
      return reply.isEmpty() ? nil() : reply.get(0);
    }
    return array(reply);
  }
}
