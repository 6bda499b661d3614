package io.reactorrdma.client.resp;

import io.reactorrdma.internal.Resubscription;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/**
 * Pub/sub, on a connection of its own. Each SUBSCRIBE names one channel, so each has one
 * confirmation, which counts as its reply. Thread-safe. Commands are issued under the lock, so the
 * server sees them in the order in which the subscribers came and went.
 */
final class Subscriptions implements SharedConnection.Listener {
  /** A channel, or a pattern of channels. */
  record Topic(String name, boolean pattern) {}

  private record Subscriber(FluxSink<Message> sink, Runnable onSubscribed) {}

  private final Settings settings;
  private final SharedConnection connection;
  private final Map<Topic, List<Subscriber>> topics = new ConcurrentHashMap<>();
  private @Nullable CommandHandler handler;
  private boolean disposed;

  Subscriptions(Settings settings, Addresses addresses, Home home) {
    this.settings = settings;
    this.connection = new SharedConnection(settings, addresses, home, this);
  }

  Flux<Message> subscribe(Topic topic, Runnable onSubscribed) {
    return Multicast.bounded(
        settings.maxBufferedMessages(),
        sink -> {
          Subscriber subscriber = new Subscriber(sink, onSubscribed);
          if (add(topic, subscriber)) {
            sink.onDispose(() -> remove(topic, subscriber));
            connection.connectIfNeeded();
          } else {
            Resubscription.afterPause(() -> sink.error(WaitingLine.disposedError()));
          }
        });
  }

  void dispose() {
    synchronized (this) {
      disposed = true;
    }
    endAll(FluxSink::complete);
    connection.dispose();
  }

  @Override
  public boolean consume(RespValue value) {
    boolean push = value.plain() instanceof RespValue.Push;
    if (!push && !(value.plain() instanceof RespValue.Array)) {
      return false;
    }
    List<RespValue> parts = value.asList();
    String kind = parts.size() >= 3 ? parts.get(0).asString() : "";
    boolean pattern = kind.equals("pmessage");
    if (!pattern && !kind.equals("message")) {
      return push && !kind.endsWith("subscribe");
    }
    int last = parts.size() - 1;
    Message message = new Message(parts.get(last - 1).asString(), parts.get(last));
    Topic topic = new Topic(parts.get(1).asString(), pattern);
    for (Subscriber subscriber : topics.getOrDefault(topic, List.of())) {
      if (!Multicast.guarded(() -> subscriber.sink.next(message))) {
        remove(topic, subscriber);
      }
    }
    return true;
  }

  /** The topic's subscribers fail, since they would otherwise miss a message unawares. */
  @Override
  public boolean consumeOversized(RespValue head, RespProtocolException error) {
    List<RespValue> parts = head.isNil() ? List.of() : head.asList();
    String kind = parts.size() >= 2 ? parts.get(0).asString() : "";
    if (!kind.equals("message") && !kind.equals("pmessage")) {
      return head instanceof RespValue.Push;
    }
    Topic topic = new Topic(parts.get(1).asString(), kind.equals("pmessage"));
    for (Subscriber subscriber : topics.getOrDefault(topic, List.of())) {
      Multicast.guarded(() -> subscriber.sink.error(error));
    }
    return true;
  }

  @Override
  public boolean wantsConnection() {
    return !topics.isEmpty();
  }

  @Override
  public synchronized void onReady(CommandHandler opened) {
    handler = opened;
    topics.forEach((topic, subscribers) -> request(opened, topic, List.copyOf(subscribers)));
  }

  @Override
  public void onGiveUp(Throwable cause) {
    endAll(sink -> sink.error(cause));
  }

  private synchronized boolean add(Topic topic, Subscriber subscriber) {
    if (disposed) {
      return false;
    }
    topics.computeIfAbsent(topic, t -> new CopyOnWriteArrayList<>()).add(subscriber);
    if (handler != null) {
      request(handler, topic, List.of(subscriber));
    }
    return true;
  }

  private synchronized void remove(Topic topic, Subscriber subscriber) {
    List<Subscriber> subscribers = topics.get(topic);
    if (subscribers != null && subscribers.remove(subscriber) && subscribers.isEmpty()) {
      topics.remove(topic);
      if (handler != null && !disposed) {
        // If this fails, the connection has gone, and the subscription with it.
        handler
            .call(topic.pattern ? "PUNSUBSCRIBE" : "UNSUBSCRIBE", topic.name)
            .onErrorComplete()
            .subscribe();
      }
    }
  }

  private static void request(CommandHandler handler, Topic topic, List<Subscriber> subscribers) {
    handler
        .call(topic.pattern ? "PSUBSCRIBE" : "SUBSCRIBE", topic.name)
        .subscribe(
            confirmation -> subscribers.forEach(Subscriptions::confirm),
            error -> {
              // After a lost connection, the next one subscribes again.
              if (error instanceof RespException || error instanceof TimeoutException) {
                subscribers.forEach(
                    subscriber -> Multicast.guarded(() -> subscriber.sink.error(error)));
              }
            });
  }

  private static void confirm(Subscriber subscriber) {
    if (!subscriber.sink.isCancelled()) {
      Multicast.guarded(subscriber.onSubscribed);
    }
  }

  private void endAll(Consumer<FluxSink<Message>> signal) {
    List<Subscriber> all = new ArrayList<>();
    synchronized (this) {
      topics.values().forEach(all::addAll);
      topics.clear();
    }
    all.forEach(subscriber -> Multicast.guarded(() -> signal.accept(subscriber.sink)));
  }
}
