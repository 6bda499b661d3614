package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.client.resp.internal.Multicast;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.client.resp.internal.WaitingLine;
import io.reactorrdma.internal.Resubscription;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;

/**
 * Pub/sub, on a connection of its own. Each SUBSCRIBE names one channel, so each has one
 * confirmation, which counts as its reply. Thread-safe. Commands are issued under the lock, so the
 * server sees them in the order in which the subscribers came and went.
 */
final class Subscriptions implements Dialer.User {
  /** A channel, or a pattern of channels. */
  private record Topic(String name, boolean pattern) {}

  private record Subscriber(FluxSink<Message> sink, Runnable onSubscribed) {}

  private final Settings settings;
  private final Dialer dialer;
  private final Map<Topic, List<Subscriber>> topics = new ConcurrentHashMap<>();
  private final AtomicReference<@Nullable RespConnection> current = new AtomicReference<>();
  private boolean disposed;

  Subscriptions(Settings settings, Home home) {
    this.settings = settings;
    this.dialer = home.dialerFor(this);
  }

  Flux<Message> subscribe(String name, boolean pattern, Runnable onSubscribed) {
    Topic topic = new Topic(Objects.requireNonNull(name, "name"), pattern);
    return Multicast.bounded(
        settings.maxBufferedMessages(),
        sink -> {
          Subscriber subscriber = new Subscriber(sink, onSubscribed);
          if (add(topic, subscriber)) {
            sink.onDispose(() -> remove(topic, subscriber));
            dialer.dial();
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
    dialer.stop();
  }

  @Override
  public int missingConnections() {
    return current.get() == null && !topics.isEmpty() ? 1 : 0;
  }

  @Override
  public RespConnection newConnection(Channel channel) {
    return new MessageConnection(channel);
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
    request(topic, List.of(subscriber));
    return true;
  }

  private synchronized void remove(Topic topic, Subscriber subscriber) {
    List<Subscriber> subscribers = topics.get(topic);
    if (subscribers != null && subscribers.remove(subscriber) && subscribers.isEmpty()) {
      topics.remove(topic);
      // If this fails, the connection has gone, and the subscription with it.
      call(topic.pattern ? "PUNSUBSCRIBE" : "UNSUBSCRIBE", topic).onErrorComplete().subscribe();
    }
  }

  /** Without a connection there is nothing to say: the next one asks for the topics of its time. */
  private Mono<RespValue> call(String command, Topic topic) {
    RespConnection connection = current.get();
    return connection == null || disposed ? Mono.empty() : connection.call(command, topic.name);
  }

  private void request(Topic topic, List<Subscriber> subscribers) {
    call(topic.pattern ? "PSUBSCRIBE" : "SUBSCRIBE", topic)
        .subscribe(
            confirmation -> subscribers.forEach(Subscriptions::confirm),
            error -> {
              // After a lost connection, the next one subscribes again.
              if (error instanceof RespException || error instanceof TimeoutException) {
                failAll(subscribers, error);
              }
            });
  }

  private static void failAll(List<Subscriber> subscribers, Throwable error) {
    subscribers.forEach(subscriber -> Multicast.guarded(() -> subscriber.sink.error(error)));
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

  private final class MessageConnection extends RespConnection {
    MessageConnection(Channel channel) {
      super(Subscriptions.this.settings, channel);
    }

    @Override
    void onOpen() {
      synchronized (Subscriptions.this) {
        if (takesCalls()) {
          current.set(this);
          topics.forEach((topic, subscribers) -> request(topic, List.copyOf(subscribers)));
        }
      }
    }

    @Override
    boolean consume(RespValue value, @Nullable RespProtocolException tooLarge) {
      List<RespValue> parts = partsOf(value);
      String kind = parts.size() >= (tooLarge == null ? 3 : 2) ? parts.get(0).asString() : "";
      boolean pattern = kind.equals("pmessage");
      if (!pattern && !kind.equals("message")) {
        return value.plain() instanceof RespValue.Push && !kind.endsWith("subscribe");
      }
      Topic topic = new Topic(parts.get(1).asString(), pattern);
      List<Subscriber> subscribers = topics.getOrDefault(topic, List.of());
      if (tooLarge != null) {
        // They would otherwise miss a message unawares.
        failAll(subscribers, tooLarge);
        return true;
      }
      int last = parts.size() - 1;
      Message message = new Message(parts.get(last - 1).asString(), parts.get(last));
      for (Subscriber subscriber : subscribers) {
        if (!Multicast.guarded(() -> subscriber.sink.next(message))) {
          remove(topic, subscriber);
        }
      }
      return true;
    }

    @Override
    void onRetired() {
      if (current.compareAndSet(this, null)) {
        dialer.dial();
      }
    }
  }
}
