package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.verbs.Access;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes random calls of the public API, on objects that earlier calls made and that may be closed,
 * half set up, or another connection's. Thread-safe; it never blocks but in {@link #closeAll}.
 */
final class Chaos {
  /** What no call should have given: anything but a refusal or a failure of I/O. */
  final Queue<Throwable> surprises = new ConcurrentLinkedQueue<>();

  /** How often each kind of call has succeeded. */
  final Map<String, Integer> successes = new ConcurrentHashMap<>();

  /** The kinds of the calls that have neither ended nor been cancelled. */
  private final Queue<String> unfinished = new ConcurrentLinkedQueue<>();

  /** An endpoint with what has been made on it and, if it was made by {@link #pair}, its peer. */
  private static final class End {
    final RdmaEndpoint endpoint;
    final List<MemoryRegion> regions = new CopyOnWriteArrayList<>();
    final List<MemoryWindow> windows = new CopyOnWriteArrayList<>();
    volatile End peer = this;

    End(RdmaEndpoint endpoint) {
      this.endpoint = endpoint;
    }
  }

  private final InetSocketAddress anyPort;
  private final EventLoopGroup loops;
  private final List<RdmaListener> listeners = new CopyOnWriteArrayList<>();
  private final List<ConnectRequest> requests = new CopyOnWriteArrayList<>();
  private final List<End> ends = new CopyOnWriteArrayList<>();
  private final List<Channel> channels = new CopyOnWriteArrayList<>();
  private final List<Channel> serverChannels = new CopyOnWriteArrayList<>();
  private final Map<Future<?>, String> futures = new ConcurrentHashMap<>();
  private final List<SocketAddress> addresses = new CopyOnWriteArrayList<>();
  private final List<Disposable> subscriptions = new CopyOnWriteArrayList<>();
  private final RdmaEndpoints sharing = RdmaEndpoints.create().shareRegistrations();
  private final ChannelHandler collector = new Collector();
  private volatile boolean closing;

  /** Written to later, when its region may be long closed. */
  private volatile ByteBuffer lastBuffer = ByteBuffer.allocate(1);

  Chaos(InetSocketAddress anyPort, EventLoopGroup loops) {
    this.anyPort = anyPort;
    this.loops = loops;
  }

  void call(Random random) {
    try {
      int kind = random.nextInt(100);
      if (kind < 12) {
        onSetUp(random);
      } else if (kind < 30) {
        onEndpoint(pick(ends, random), random);
      } else if (kind < 60) {
        End end = pick(ends, random);
        WorkRequest work = work(end, random);
        onWork(
            end.endpoint,
            random.nextInt(6) > 0
                ? work
                : work.and(region(end, random), offset(random), size(random)),
            random);
      } else if (kind < 75) {
        onRegion(pick(pick(ends, random).regions, random), random);
      } else if (kind < 98) {
        onChannel(channel(random), random);
      } else {
        pick(subscriptions, random).dispose();
      }
    } catch (NoSuchElementException nothingToCallYet) {
      succeeded("nothing");
    } catch (RuntimeException | Error e) {
      judge(e);
    }
  }

  private void onSetUp(Random random) {
    RdmaEndpoints endpoints = endpoints(random);
    switch (random.nextInt(15)) {
      case 0 -> keep("listen", endpoints.listen(anyPort), this::opened);
      case 1 -> run("requests", pick(listeners, random).requests().doOnNext(requests::add), random);
      case 2 -> run("close listener", pick(listeners, random).close(), random);
      case 3 ->
          keep(
              "resolve", endpoints.resolve((InetSocketAddress) pick(addresses, random)), this::add);
      case 4 -> keep("accept", pick(requests, random).accept(), this::add);
      case 5 -> keep("prepare", pick(requests, random).prepare(), this::add);
      case 6 -> run("reject", pick(requests, random).reject(new byte[random.nextInt(160)]), random);
      case 7 -> bind(random);
      case 8, 9, 10, 11 -> dial(random);
      default -> keep("pair", pair(endpoints), unused -> {});
    }
  }

  private RdmaEndpoints endpoints(Random random) {
    RdmaSettings settings = settings(random);
    return (random.nextBoolean() ? sharing : RdmaEndpoints.create())
        .runOn(loops)
        .settings(unused -> settings);
  }

  private static RdmaSettings settings(Random random) {
    return RdmaSettings.defaults()
        .withQueueDepth(4 << random.nextInt(4))
        .withWindowMemory(8192 << random.nextInt(3))
        .withSharedPool(random.nextInt(3) == 0 ? 64 * 1024 : 0)
        .withKeepalive(Duration.ofMillis(20L << random.nextInt(8)))
        .withCloseTimeout(Duration.ofMillis(random.nextInt(100)));
  }

  /** Connects two endpoints that have a region each, which chance alone would seldom do. */
  Mono<?> pair(RdmaEndpoints endpoints) {
    return endpoints
        .listen(anyPort)
        .doOnNext(listeners::add)
        .flatMap(
            listener ->
                Mono.zipDelayError(
                    listener
                        .requests()
                        .next()
                        .flatMap(ConnectRequest::prepare)
                        .flatMap(this::equip)
                        .delayUntil(end -> end.endpoint.accept()),
                    endpoints
                        .resolve(listener.localAddress())
                        .flatMap(this::equip)
                        .delayUntil(end -> end.endpoint.connect())))
        .doOnNext(
            both -> {
              both.getT1().peer = both.getT2();
              both.getT2().peer = both.getT1();
            });
  }

  private Mono<End> equip(RdmaEndpoint endpoint) {
    End end = add(endpoint);
    return endpoint.register(8192, Access.values()).doOnNext(end.regions::add).thenReturn(end);
  }

  private void opened(RdmaListener listener) {
    listeners.add(listener);
    addresses.add(listener.localAddress());
  }

  private End add(RdmaEndpoint endpoint) {
    End end = new End(endpoint);
    ends.add(end);
    return end;
  }

  private void onEndpoint(End end, Random random) {
    RdmaEndpoint endpoint = end.endpoint;
    switch (random.nextInt(14)) {
      case 0 -> run("connect", endpoint.connect(new byte[random.nextInt(60)]), random);
      case 1 -> run("accept endpoint", endpoint.accept(new byte[random.nextInt(200)]), random);
      case 2 -> run("close endpoint", endpoint.close(), random);
      case 3 -> run("events", endpoint.connectionEvents(), random);
      case 4 -> pick(end.windows, random).close();
      case 5 ->
          succeeded(
              endpoint.localAddress().getPort() == endpoint.remoteAddress().getPort()
                  ? "same port"
                  : "addresses");
      case 6, 7, 8 ->
          run(
              "register",
              RandomMemory.register(endpoint, size(random), rights(random), random)
                  .doOnNext(end.regions::add),
              random);
      default ->
          run(
              "bind window",
              endpoint
                  .bindWindow(
                      region(end, random),
                      offset(random),
                      size(random),
                      random.nextInt(4) == 0
                          ? rights(random)
                          : new Access[] {Access.REMOTE_READ, Access.REMOTE_WRITE})
                  .doOnNext(end.windows::add),
              random);
    }
  }

  private WorkRequest work(End end, Random random) {
    MemoryRegion local = region(end, random);
    RemoteRegion remote = remote(end, random);
    int offset = offset(random);
    int length = size(random);
    return switch (random.nextInt(14)) {
      case 0 -> WorkRequest.send(local, offset, length);
      case 1 -> WorkRequest.sendWithImmediate(local, offset, length, random.nextInt());
      case 2 -> WorkRequest.sendWithInvalidate(local, offset, length, remote);
      case 3 -> WorkRequest.read(local, offset, length, remote, offset(random));
      case 4 -> WorkRequest.write(local, offset, length, remote, offset(random));
      case 5 -> WorkRequest.writeWithImmediate(local, offset, length, remote, offset(random), 1);
      case 6 -> WorkRequest.atomicWrite(remote, offset, random.nextLong());
      case 7 -> WorkRequest.compareAndSwap(remote, offset, 0, random.nextLong());
      case 8 -> WorkRequest.fetchAndAdd(remote, offset, 1);
      case 9 -> WorkRequest.flushToVisibility(remote);
      default ->
          WorkRequest.receive(local, 0, random.nextInt(8) == 0 ? length : (int) local.size());
    };
  }

  private void onWork(RdmaEndpoint endpoint, WorkRequest work, Random random) {
    Flux<WorkRequest> many = Mono.just(work).repeat(random.nextInt(40));
    switch (random.nextInt(3)) {
      case 0 -> run("work", endpoint.execute(work), random);
      case 1 -> run("work", endpoint.completions(many), random);
      default -> run("work", endpoint.executeAll(many), random);
    }
  }

  private MemoryRegion region(End end, Random random) {
    return pick((random.nextInt(20) == 0 ? pick(ends, random) : end).regions, random);
  }

  /** Mostly the peer's; sometimes a stranger's, or one that claims more than there is. */
  private RemoteRegion remote(End end, Random random) {
    if (!end.peer.windows.isEmpty() && random.nextInt(3) == 0) {
      return pick(end.peer.windows, random).descriptor();
    }
    RemoteRegion real = region(end.peer, random).descriptor();
    return random.nextInt(30) > 0
        ? real
        : RemoteRegion.of(
            real.address() + 8L * (random.nextInt(4096) - 2048),
            1 << 20,
            real.key() + random.nextInt(2),
            Access.REMOTE_READ,
            Access.REMOTE_WRITE,
            Access.REMOTE_ATOMIC);
  }

  private void onRegion(MemoryRegion region, Random random) {
    switch (random.nextInt(16)) {
      case 0 -> region.close();
      case 1, 2, 3 -> region.putLong(offset(random), region.getLong(offset(random)));
      case 4, 5, 6 -> region.put(offset(random), ByteBuffer.allocate(size(random)));
      case 7, 8, 9 -> region.get(offset(random), ByteBuffer.allocate(size(random)));
      case 10, 11 -> lastBuffer = region.buffer(offset(random), size(random));
      case 12 -> lastBuffer.duplicate().put(0, (byte) 1);
      default -> region.put(0, region.get(0, (int) region.size()));
    }
    succeeded("region");
  }

  void bind(Random random) {
    var bound =
        new ServerBootstrap()
            .group(loops)
            .channel(RdmaServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings(random))
            .childHandler(collector)
            .bind(anyPort);
    serverChannels.add(bound.channel());
    bound.addListener(
        done -> {
          if (done.isSuccess()) {
            addresses.add(bound.channel().localAddress());
          }
        });
    expect("bind", bound);
  }

  private void dial(Random random) {
    SocketAddress address =
        random.nextInt(6) == 0
            ? pick(addresses, random)
            : pick(serverChannels, random).localAddress();
    if (address == null) {
      return;
    }
    Bootstrap bootstrap =
        new Bootstrap()
            .group(loops)
            .channel(RdmaSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings(random))
            .handler(collector);
    expect("dial", random.nextInt(8) == 0 ? bootstrap.register() : bootstrap.connect(address));
  }

  private Channel channel(Random random) {
    List<Channel> active = channels.stream().filter(Channel::isActive).toList();
    return switch (random.nextInt(12)) {
      case 0 -> pick(serverChannels, random);
      case 1, 2, 3, 4 -> pick(channels, random);
      default -> pick(active.isEmpty() ? channels : active, random);
    };
  }

  private void onChannel(Channel channel, Random random) {
    switch (random.nextInt(40)) {
      case 0 -> expect("close channel", channel.close());
      case 1 -> expect("disconnect", channel.disconnect());
      case 2 -> expect("connect again", channel.connect(pick(addresses, random)));
      case 3 -> expect("bind again", channel.bind(anyPort));
      case 4 -> channel.config().setOption(ChannelOption.SO_LINGER, random.nextInt(2));
      case 5, 6 -> channel.config().setAutoRead(random.nextInt(3) > 0);
      case 7 -> channel.read();
      case 8 -> channel.flush();
      case 9 -> succeeded(channel.remoteAddress() == null ? "no address" : "channel address");
      case 10 -> {
        if (channel instanceof RdmaSocketChannel stream) {
          expect("shutdown", random.nextBoolean() ? stream.shutdown() : stream.shutdownOutput());
        }
      }
      case 11 -> expect("write", channel.write(Unpooled.wrappedBuffer(new byte[100])));
      case 12 -> {
        if (random.nextInt(4) == 0) {
          expect("deregister", channel.deregister());
        }
      }
      default ->
          expect(
              "write",
              channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[random.nextInt(40_000)])));
    }
  }

  @ChannelHandler.Sharable
  private final class Collector extends ChannelInboundHandlerAdapter {
    @Override
    public void handlerAdded(ChannelHandlerContext context) {
      channels.add(context.channel());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      ReferenceCountUtil.release(bytes);
      succeeded("read");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      judge(cause);
    }
  }

  /** Mostly one of the newest, which are likeliest to be alive. */
  private static <T> T pick(List<T> made, Random random) {
    int size = made.size();
    if (size == 0) {
      throw new NoSuchElementException();
    }
    return made.get(size - 1 - random.nextInt(random.nextInt(8) == 0 ? size : Math.min(size, 6)));
  }

  private static int size(Random random) {
    return random.nextInt(20) == 0 ? random.nextInt(3) - 1 : 1 + random.nextInt(4096);
  }

  private static int offset(Random random) {
    return random.nextInt(20) == 0 ? random.nextInt() >> random.nextInt(32) : 8 * random.nextInt(8);
  }

  private static Access[] rights(Random random) {
    return Arrays.stream(Access.values()).filter(r -> random.nextInt(5) > 0).toArray(Access[]::new);
  }

  /** Subscribes; and sometimes cancels at once, or makes a call from inside a signal. */
  private void run(String kind, Publisher<?> publisher, Random random) {
    Random own = new Random(random.nextLong());
    Disposable subscription =
        subscribe(
            kind,
            Flux.from(publisher)
                .doOnEach(
                    signal -> {
                      if (!closing && own.nextInt(16) == 0) {
                        call(own);
                      }
                    }));
    subscriptions.add(subscription);
    if (random.nextInt(12) == 0) {
      subscription.dispose();
    }
  }

  /**
   * Never cancelled: Reactor may drop a value that races with a cancel, and none could close it.
   */
  private <T> void keep(String kind, Mono<T> maker, Consumer<T> keeper) {
    subscribe(kind, maker.doOnNext(keeper).flux());
  }

  private Disposable subscribe(String kind, Flux<?> flux) {
    unfinished.add(kind);
    return flux.doFinally(signal -> unfinished.remove(kind))
        .subscribe(null, this::judge, () -> succeeded(kind));
  }

  private void expect(String kind, Future<?> future) {
    futures.put(future, kind);
    future.addListener(
        done -> {
          if (done.isSuccess()) {
            succeeded(kind);
          } else {
            judge(done.cause());
          }
        });
  }

  private void succeeded(String kind) {
    successes.merge(kind, 1, Integer::sum);
  }

  private void judge(Throwable failure) {
    if (Exceptions.isMultiple(failure)) {
      Exceptions.unwrapMultipleExcludingTracebacks(failure).forEach(this::judge);
    } else if (!(failure instanceof IOException
            || failure instanceof IllegalArgumentException
            || failure instanceof IllegalStateException
            || failure instanceof IndexOutOfBoundsException
            || failure instanceof UnsupportedOperationException
            || failure instanceof RejectedExecutionException)
        || failure.getCause() instanceof NullPointerException) {
      surprises.add(failure);
    }
  }

  /** Closes what has been made so far, and returns the calls that have yet to end. */
  List<String> closeAll() {
    closing = true;
    listeners.forEach(listener -> listener.close().block(PATIENCE));
    requests.forEach(request -> request.reject("").onErrorComplete().block(PATIENCE));
    ends.forEach(end -> end.endpoint.close().block(PATIENCE));
    Stream.concat(channels.stream(), serverChannels.stream())
        .filter(Channel::isOpen)
        .forEach(Channel::close);
    // Netty's own bootstraps leave futures undone when a loop shuts down under them.
    futures.keySet().removeIf(future -> future.isDone() || loops.isShuttingDown());
    return Stream.concat(unfinished.stream(), futures.values().stream()).toList();
  }
}
