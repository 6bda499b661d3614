package io.reactorrdma.cli.serve;

import io.reactorrdma.cli.RawClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/** Seeded commands, right and wrong, whose replies do not depend on when they are run. */
final class CommandGenerator {
  /**
   * In a template, a word in lower case is drawn from a pool, and one ending in ? may be left out.
   */
  static final List<String> DATA =
      """
      GET key; SET key value; SET key number; SET key value option? option? option?; SETNX key value
      SETEX key seconds value; PSETEX key millis value; GETSET key value; GETDEL key
      GETEX key option? option?; MGET key key? key?; MSET key value key? value?; MSETNX key value key? value?
      APPEND key value; STRLEN key; GETRANGE key index index; SETRANGE key offset value
      INCR key; DECR key; INCRBY key number; DECRBY key number; INCRBYFLOAT key number
      DEL key key?; UNLINK key key?; EXISTS key key? key?; TYPE key; RENAME key key; RENAMENX key key
      KEYS pattern; SCAN cursor COUNT 1000 scanoption? scanoption?; DBSIZE; PERSIST key
      EXPIRE key seconds condition? condition?; PEXPIRE key millis condition?
      EXPIREAT key atseconds condition?; PEXPIREAT key atmillis condition?
      TTL key; PTTL key; EXPIRETIME key; PEXPIRETIME key
      HSET key field value field? value?; HSET key field number; HMSET key field value; HSETNX key field value
      HGET key field; HMGET key field field?; HGETALL key; HDEL key field field?; HLEN key; HEXISTS key field
      HKEYS key; HVALS key; HSTRLEN key field; HINCRBY key field number; HINCRBYFLOAT key field number
      HSCAN key cursor scanoption? scanoption?; HRANDFIELD key count WITHVALUES?"""
          .lines()
          .flatMap(line -> List.of(line.split("; ", -1)).stream())
          .toList();

  static final List<String> CONNECTION =
      List.of(
          "PING value?",
          "ECHO value",
          "SELECT database",
          "FLUSHDB flush?",
          "FLUSHALL flush?",
          "RESET",
          "HELLO version? hello? hello?",
          "AUTH user? password",
          "CLIENT GETNAME",
          "CLIENT SETNAME value",
          "CLIENT SETINFO attribute value",
          "CLIENT NOPE",
          "CLIENT",
          "CLIENT ID",
          "CLIENT LIST TYPE replica",
          "CONFIG GET parameter parameter?",
          "COMMAND INFO NOPE EXTRA",
          "INFO NOPE EXTRA",
          "NOPE value? value? value?");

  static final List<String> PUB_SUB =
      List.of(
          "SUBSCRIBE key key?",
          "UNSUBSCRIBE key? key?",
          "PSUBSCRIBE pattern pattern?",
          "PUNSUBSCRIBE pattern?",
          "PUBLISH key value",
          "PUBLISH key value",
          "PUBSUB CHANNELS pattern?",
          "PUBSUB NUMSUB key? key?",
          "PUBSUB NUMPAT",
          "PING value?",
          "GET key",
          "RESET",
          "HELLO version");

  /**
   * Choices are set apart by bars. A choice with commas is several words. None has the byte 0xff,
   * which Valkey loses from inline commands.
   */
  private static final Map<String, String> POOLS =
      Map.ofEntries(
          Map.entry("key", "a|b|c|ab|k-1|h]||\376\r\n"),
          Map.entry("field", "f|g|ab|"),
          Map.entry("value", "x|hello world||12|-7|1.5|a\r\nb|$-1|" + "long ".repeat(40)),
          Map.entry(
              "number",
              "1|-1|0|42|9223372036854775807|-9223372036854775808|9223372036854775808|007|+1|-0| 1|0.1|0.2|"
                  + "1000.1|-2.5e3|3.|.5|1e-18|1e30|1e4932|1e4933|1e-5000|inf|-INF|nan|x|"),
          Map.entry("index", "0|1|3|-1|-2|-100|100|9223372036854775807|-9223372036854775808|x"),
          Map.entry("offset", "0|1|7|300|-1|536870912|9223372036854775807|x"),
          Map.entry("count", "0|100|x"),
          Map.entry("cursor", "0|0|0|0|0|x"),
          Map.entry(
              "pattern",
              "*|a*|?|*b|[a-c]|[^a]*|[c-a]b|k\\-?|h[\\]]|[a|*[|a\\|**|*a*b*||[]|[a-]|?*?"),
          Map.entry(
              "option",
              "NX|XX|GET|get|KEEPTTL|PERSIST|EX,seconds|px,millis|EXAT,atseconds|PXAT,atmillis|WHAT"),
          Map.entry("condition", "NX|XX|gt|LT|WHAT"),
          Map.entry(
              "scanoption",
              "MATCH,pattern|TYPE,STRING|TYPE,HASH|TYPE,LIST|TYPE,WHAT|NOVALUES|COUNT,0|COUNT,X|WHAT"),
          Map.entry("database", "0|1|15|16|-1|x|4294967296"),
          Map.entry("flush", "SYNC|ASYNC|WHAT"),
          Map.entry("version", "2|3|3|4|x"),
          Map.entry("hello", "SETNAME,value|AUTH,user,password|AUTH|WHAT"),
          Map.entry("user", "default|default|other"),
          Map.entry("password", "secret|wrong"),
          Map.entry("attribute", "LIB-NAME|lib-ver|WHAT"),
          Map.entry("parameter", "save|APPENDONLY|databases|databas?s|nothing"));

  private static final List<String> BAD_TIMES =
      List.of("0", "-5", "x", "1.5", "9223372036854775807", "-9223372036854775808");
  private static final long YEAR_2100_SECONDS = 4_102_444_800L;

  private final Random random;
  private final List<Integer> unusedHours = new ArrayList<>();

  CommandGenerator(long seed) {
    random = new Random(seed);
    // No two times are close, so GT and LT do not depend on the clock.
    for (int hours = 1; hours < 5000; hours++) {
      unusedHours.add(hours);
    }
  }

  List<String> next(List<String> templates) {
    List<String> words = new ArrayList<>();
    for (String part : pick(templates).split(" ", -1)) {
      if (!part.endsWith("?") || random.nextBoolean()) {
        expand(part.replace("?", ""), words);
      }
    }
    switch (random.nextInt(30)) {
      case 0 -> words.add("EXTRA");
      case 1 -> words.subList(Math.max(1, words.size() - 1), words.size()).clear();
      case 2 -> words.set(0, words.get(0).toLowerCase(Locale.ROOT));
      default -> {}
    }
    return words;
  }

  /** Returns a few commands, as arrays and inline, with a few bytes changed, added or removed. */
  String damaged() {
    StringBuilder wire = new StringBuilder();
    for (int i = 0; i < 3; i++) {
      List<String> words = next(List.of("ECHO value", "APPEND key value", "MGET key key"));
      wire.append(
          random.nextInt(3) > 0
              ? RawClient.command(words)
              : "ECHO " + pick(List.of("\"a\\x41\\n b\"", "'c\\'d'", "e\"f g\"", "\"\"")) + "\r\n");
    }
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      int at = random.nextInt(wire.length());
      String noise = "\r\n*$-+0019 \t\"'\\x:";
      int which = random.nextInt(noise.length());
      wire.replace(at, at + random.nextInt(2), noise.substring(which, which + random.nextInt(2)));
    }
    return wire.toString();
  }

  private void expand(String part, List<String> words) {
    if (part.endsWith("seconds") || part.endsWith("millis")) {
      words.add(time(part.startsWith("at"), part.endsWith("millis") ? 1000 : 1));
    } else if (!POOLS.containsKey(part)) {
      words.add(part);
    } else {
      String choice = pick(List.of(POOLS.get(part).split("\\|", -1)));
      for (String word : choice.split(",", -1)) {
        expand(word, words);
      }
    }
  }

  private String time(boolean absolute, int perSecond) {
    if (random.nextInt(5) == 0) {
      return absolute && random.nextBoolean() ? "1" : pick(BAD_TIMES);
    }
    long seconds = 3600L * unusedHours.remove(random.nextInt(unusedHours.size()));
    return Long.toString((seconds + (absolute ? YEAR_2100_SECONDS : 0)) * perSecond);
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
