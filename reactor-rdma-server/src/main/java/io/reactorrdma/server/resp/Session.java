package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.server.resp.internal.PushStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.channel.AbortedException;

/**
 * One client's connection, as a command handler sees it. A handler may keep it, also after the
 * client has left, and may call its methods from any thread. None of them blocks.
 */
public final class Session {
  static final String DEFAULT_USER = "default";

  final RespConnection owner;
  final long connectedMs = System.currentTimeMillis();
  volatile boolean loggedIn;
  volatile boolean subscribed;
  volatile int database;
  volatile String user = DEFAULT_USER;
  volatile String name = "";
  volatile String libraryName = "";
  volatile String libraryVersion = "";

  // Written on every command and only shown by CLIENT LIST, where a stale value does no harm.
  String lastCommand = "";
  long lastActiveMs = connectedMs;

  private final boolean needsLogin;
  private final List<Runnable> resetActions = new ArrayList<>();
  private boolean ended;

  Session(RespConnection owner, boolean needsLogin) {
    this.owner = owner;
    this.needsLogin = needsLogin;
    this.loggedIn = !needsLogin;
  }

  /** Returns the number that {@code CLIENT ID} gives, unique among the handler's connections. */
  public long id() {
    return owner.id;
  }

  /** Returns the name that the client gave itself, or an empty string. */
  public String name() {
    return name;
  }

  /** Returns the user who logged in, or {@code default}. */
  public String user() {
    return user;
  }

  /** Returns the database that the client chose with {@code SELECT}, from 0 to 15. */
  public int database() {
    return database;
  }

  /** Returns the protocol version in use. */
  public RespVersion version() {
    return owner.version;
  }

  /** Returns the connection, for its addresses and attributes. Do not read from or write to it. */
  public Connection connection() {
    return Connection.from(owner.channel);
  }

  /**
   * Sends a value, usually a {@link RespValue#push}, outside the order of replies. Pushes keep
   * their own order, and go out before any reply that becomes ready after them. This never waits: a
   * client that falls {@link RespHandler.Builder#maxOutputBytes} behind is disconnected.
   *
   * @return false if the client has gone, or has just been disconnected
   */
  public boolean push(RespValue value) {
    return owner.output.offer(Objects.requireNonNull(value, "value"));
  }

  /**
   * Pushes every value of a publisher, asking for values only as fast as the client reads them.
   * Values are requested on the event loop, so a publisher that blocks needs {@code subscribeOn}. A
   * value that is still queued when the client leaves goes to Reactor's discard hook.
   *
   * @return a Mono that starts the stream when subscribed to, and ends as the publisher does, on
   *     the publisher's thread. If the client leaves or sends {@code RESET}, the publisher is
   *     cancelled and the Mono completes. Once it has completed because the client left, another
   *     subscription fails with an {@link AbortedException}, so that {@code repeat()} ends. Two
   *     seconds into a graceful close the publisher is cancelled, and the Mono fails. Cancelling
   *     the Mono cancels the publisher, and the values that were already queued are still sent
   */
  public Mono<Void> pushAll(Publisher<? extends RespValue> values) {
    return PushStream.of(owner, values);
  }

  /**
   * Says whether the client has subscriptions. While it has, a RESP2 client may only subscribe,
   * unsubscribe, {@code PING}, {@code QUIT} and {@code RESET}, as it cannot tell a push from a
   * reply.
   */
  public void subscribed(boolean subscribed) {
    this.subscribed = subscribed;
  }

  /**
   * Runs {@code action} once, on the event loop, when the client sends {@code RESET} or leaves.
   * What it throws there is logged. If the client has left already, it runs now, on the calling
   * thread.
   */
  public void onReset(Runnable action) {
    synchronized (resetActions) {
      if (!ended) {
        resetActions.add(action);
        return;
      }
    }
    action.run();
  }

  /**
   * Answers the commands that have started, including the one whose handler calls this, and then
   * closes the connection. It returns at once.
   */
  public void close() {
    owner.closeGracefully();
  }

  /** Returns the client's id and address, for a log. */
  @Override
  public String toString() {
    return owner.toString();
  }

  void reset() {
    owner.output.forEachStream(PushStream::stop);
    runResetActions(false);
    owner.cancelCalls();
    // The pushes that are still queued belong to the version that is ending.
    owner.writePushes();
    owner.version = RespVersion.RESP2;
    subscribed = false;
    loggedIn = !needsLogin;
    user = DEFAULT_USER;
    database = 0;
    name = "";
  }

  void runResetActions(boolean last) {
    List<Runnable> actions;
    synchronized (resetActions) {
      ended |= last;
      actions = List.copyOf(resetActions);
      resetActions.clear();
    }
    actions.forEach(owner::runGuarded);
  }
}
