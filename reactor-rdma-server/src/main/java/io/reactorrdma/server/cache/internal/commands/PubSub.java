package io.reactorrdma.server.cache.internal.commands;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.push;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.Session;
import io.reactorrdma.server.resp.internal.Glob;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Publish and subscribe. Messages and confirmations are all pushed under one lock, so no message
 * comes before its subscription is confirmed or after it has ended. Thread-safe.
 */
public final class PubSub implements CommandSet {
  private static final int SUBSCRIPTION_OVERHEAD = 512;
  private static final RespValue MESSAGE = bulk("message");
  private static final RespValue PATTERN_MESSAGE = bulk("pmessage");

  private final Map<Name, Set<Session>> channels = new HashMap<>();
  private final Map<Name, Set<Session>> patterns = new LinkedHashMap<>();
  private final Map<Session, Subscriber> subscribers = new HashMap<>();
  private final long maxBytes;
  private long usedBytes;

  /** A channel or a pattern. Comparable, so that names chosen to collide still cost only log n. */
  @SuppressWarnings("ArrayRecordComponent") // Compared by its bytes.
  private record Name(byte[] bytes) implements Comparable<Name> {
    @Override
    public int compareTo(Name other) {
      return Arrays.compare(bytes, other.bytes);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Name name && Arrays.equals(bytes, name.bytes);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(bytes);
    }
  }

  private static final class Subscriber {
    final Set<Name> channels = new LinkedHashSet<>();
    final Set<Name> patterns = new LinkedHashSet<>();
    long bytes;

    Set<Name> names(boolean pattern) {
      return pattern ? patterns : channels;
    }

    int count() {
      return channels.size() + patterns.size();
    }
  }

  /** Bounds the subscriptions of all clients by {@code maxBytes}, and those of one by a quarter. */
  public PubSub(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("SUBSCRIBE", -2, request -> subscribe(request, false))
        .immediate("PSUBSCRIBE", -2, request -> subscribe(request, true))
        .immediate("UNSUBSCRIBE", -1, request -> unsubscribe(request, false))
        .immediate("PUNSUBSCRIBE", -1, request -> unsubscribe(request, true))
        .immediate("PUBLISH", 3, this::publish)
        .immediate("PUBSUB CHANNELS", -2, this::listChannels)
        .immediate("PUBSUB NUMSUB", -2, this::countSubscribers)
        .immediate("PUBSUB NUMPAT", 2, request -> integer(patternCount()))
        .info("Stats", () -> Map.of("pubsub_channels", channelNames().size()))
        .info("Stats", () -> Map.of("pubsub_patterns", patternCount()));
  }

  private synchronized RespValue subscribe(Request request, boolean pattern) {
    Session session = request.session();
    Subscriber subscriber = subscriber(session);
    List<Name> names = names(request, 1);
    long needed = 0;
    for (Name name : names) {
      if (pattern) {
        Glob.check(name.bytes);
      }
      needed += subscriber.names(pattern).contains(name) ? 0 : sizeOf(name);
    }
    if (usedBytes + needed > maxBytes || subscriber.bytes + needed > maxBytes / 4) {
      throw new RespException(
          "OOM too many subscriptions; unsubscribe from some, or give the server more heap");
    }
    for (Name name : names) {
      if (subscriber.names(pattern).add(name)) {
        topics(pattern).computeIfAbsent(name, n -> new LinkedHashSet<>()).add(session);
        subscriber.bytes += sizeOf(name);
        usedBytes += sizeOf(name);
      }
      confirm(request, bulk(name.bytes), subscriber);
    }
    return Request.NO_REPLY;
  }

  private synchronized RespValue unsubscribe(Request request, boolean pattern) {
    Subscriber subscriber = subscriber(request.session());
    List<Name> names =
        request.size() > 1 ? names(request, 1) : List.copyOf(subscriber.names(pattern));
    for (Name name : names) {
      remove(request.session(), subscriber, name, pattern);
      confirm(request, bulk(name.bytes), subscriber);
    }
    if (names.isEmpty()) {
      confirm(request, RespValue.nil(), subscriber);
    }
    return Request.NO_REPLY;
  }

  private synchronized RespValue publish(Request request) {
    RespValue channel = bulk(request.bytes(1));
    RespValue payload = bulk(request.bytes(2));
    List<Map.Entry<RespValue, Set<Session>>> deliveries = new ArrayList<>();
    Set<Session> direct = channels.get(new Name(request.bytes(1)));
    if (direct != null) {
      deliveries.add(Map.entry(push(MESSAGE, channel, payload), direct));
    }
    patterns.forEach(
        (name, sessions) -> {
          if (new Glob(name.bytes).matches(request.bytes(1))) {
            RespValue message = push(PATTERN_MESSAGE, bulk(name.bytes), channel, payload);
            deliveries.add(Map.entry(message, sessions));
          }
        });
    RespValue reply = integer(deliveries.stream().mapToLong(d -> d.getValue().size()).sum());
    // A client that hears its own message gets the reply first, as it does from Valkey.
    if (subscribers.containsKey(request.session())) {
      request.session().push(reply);
      reply = Request.NO_REPLY;
    }
    deliveries.forEach(d -> d.getValue().forEach(session -> session.push(d.getKey())));
    return reply;
  }

  private RespValue listChannels(Request request) {
    if (request.size() > 3) {
      throw new RespException(
          "ERR unknown subcommand or wrong number of arguments for '"
              + request.printable(1)
              + "'. Try PUBSUB HELP.");
    }
    Glob glob = request.size() == 3 ? new Glob(request.bytes(2)) : null;
    return RespValue.array(
        channelNames().stream()
            .filter(name -> glob == null || glob.matches(name.bytes))
            .map(name -> bulk(name.bytes))
            .toList());
  }

  private synchronized RespValue countSubscribers(Request request) {
    List<RespValue> counts = new ArrayList<>();
    for (Name name : names(request, 2)) {
      counts.add(bulk(name.bytes));
      counts.add(integer(channels.getOrDefault(name, Set.of()).size()));
    }
    return RespValue.array(counts);
  }

  private synchronized List<Name> channelNames() {
    return List.copyOf(channels.keySet());
  }

  private synchronized int patternCount() {
    return patterns.size();
  }

  private Subscriber subscriber(Session session) {
    Subscriber subscriber = subscribers.get(session);
    if (subscriber == null) {
      subscriber = new Subscriber();
      subscribers.put(session, subscriber);
      session.onReset(() -> forget(session));
    }
    return subscriber;
  }

  private synchronized void forget(Session session) {
    Subscriber subscriber = subscribers.remove(session);
    if (subscriber != null) {
      List.copyOf(subscriber.channels).forEach(name -> remove(session, subscriber, name, false));
      List.copyOf(subscriber.patterns).forEach(name -> remove(session, subscriber, name, true));
    }
  }

  private void remove(Session session, Subscriber subscriber, Name name, boolean pattern) {
    Set<Session> sessions = topics(pattern).get(name);
    if (sessions != null && subscriber.names(pattern).remove(name)) {
      sessions.remove(session);
      if (sessions.isEmpty()) {
        topics(pattern).remove(name);
      }
      subscriber.bytes -= sizeOf(name);
      usedBytes -= sizeOf(name);
    }
  }

  private Map<Name, Set<Session>> topics(boolean pattern) {
    return pattern ? patterns : channels;
  }

  private static void confirm(Request request, RespValue name, Subscriber subscriber) {
    request.session().subscribed(subscriber.count() > 0);
    request.session().push(push(bulk(request.name()), name, integer(subscriber.count())));
  }

  private static List<Name> names(Request request, int from) {
    return IntStream.range(from, request.size()).mapToObj(i -> new Name(request.bytes(i))).toList();
  }

  private static long sizeOf(Name name) {
    return (long) SUBSCRIPTION_OVERHEAD + name.bytes.length;
  }
}
