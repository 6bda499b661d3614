package io.reactorrdma.compatibility.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.endpoint.Completion;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.MemoryWindow;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkFailedException;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.verbs.Access;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.net.InetSocketAddress;
import java.util.Iterator;
import java.util.StringJoiner;
import reactor.core.publisher.Mono;

/** Each verb once, between the owner of some memory and its user. Each returns what it saw. */
final class Verbs {
  private static final int SIZE = 300_000;
  private static final int WINDOW_SIZE = 4096;

  // Where things lie in the owner's region.
  private static final int WORDS = 0;
  private static final int WINDOW = 4096;
  private static final int DATA = WINDOW + WINDOW_SIZE + 3;

  // The seeds of the payloads.
  private static final int READ = 3;
  private static final int WRITTEN = 4;
  private static final int WINDOWED = 5;
  private static final int SENT = 6;

  private Verbs() {}

  /** Rejects the first request, and serves the second until its connection ends. */
  static String own(RdmaListener listener) throws IOException {
    StringJoiner seen = new StringJoiner(" ");
    Iterator<ConnectRequest> requests = listener.requests().toIterable().iterator();
    requests.next().reject("busy").block();
    ConnectRequest request = requests.next();
    seen.add("hello=" + text(request.privateData()));

    RdmaEndpoint endpoint = get(request.prepare());
    MemoryRegion region =
        get(
            endpoint.register(
                DATA + SIZE,
                Access.REMOTE_READ,
                Access.REMOTE_WRITE,
                Access.REMOTE_ATOMIC,
                Access.WINDOWS));
    MemoryRegion messages = get(endpoint.register(SIZE, Access.LOCAL_WRITE));
    region.putLong(WORDS, 40).put(DATA, Payload.of(READ, SIZE));
    get(endpoint.accept(region.descriptor().toBytes()));

    Completion write = get(endpoint.execute(WorkRequest.receive(messages, 0, 0)));
    seen.add("immediate=" + write.immediate().orElseThrow());
    seen.add("written=" + Payload.check(WRITTEN, region.get(DATA, SIZE)));
    seen.add("words=" + region.getLong(WORDS) + "," + region.getLong(WORDS + 8));

    MemoryWindow window =
        get(endpoint.bindWindow(region, WINDOW, WINDOW_SIZE, Access.REMOTE_WRITE));
    byte[] offer = serialize(window.descriptor());
    messages.put(0, offer);
    get(endpoint.execute(WorkRequest.sendWithImmediate(messages, 0, offer.length, -9)));

    Completion message = get(endpoint.execute(WorkRequest.receive(messages, 0, SIZE)));
    seen.add("received=" + Payload.check(SENT, messages.get(0, message.length())));
    seen.add("invalidated=" + (message.invalidatedKey().orElse(0) == window.descriptor().key()));
    seen.add("window=" + Payload.check(WINDOWED, region.get(WINDOW, WINDOW_SIZE)));
    get(endpoint.execute(WorkRequest.send(messages.put(0, bytes("thanks")), 0, 6)));

    endpoint.connectionEvents().onErrorComplete().blockLast();
    endpoint.close().then(listener.close()).block();
    return seen.toString();
  }

  static String use(RdmaEndpoints endpoints, InetSocketAddress owner)
      throws IOException, ClassNotFoundException {
    StringJoiner seen = new StringJoiner(" ");
    Mono<RdmaEndpoint> connect = endpoints.resolve(owner).flatMap(it -> it.connect(bytes("hi")));
    Mono<String> rejection =
        connect
            .thenReturn("nothing")
            .onErrorResume(
                ConnectionRejectedException.class, e -> Mono.just(text(e.privateData())));
    seen.add("rejected=" + get(rejection));

    RdmaEndpoint endpoint = get(connect);
    seen.add("provider=" + endpoint.provider().name());
    RemoteRegion remote = RemoteRegion.fromBytes(endpoint.acceptData());
    MemoryRegion local = get(endpoint.register(SIZE, Access.LOCAL_WRITE));

    get(endpoint.execute(WorkRequest.read(local, 0, SIZE, remote, DATA)));
    seen.add("read=" + Payload.check(READ, local.get(0, SIZE)));
    seen.add("added=" + previous(endpoint, WorkRequest.fetchAndAdd(remote, WORDS, 2)));
    seen.add("swapped=" + previous(endpoint, WorkRequest.compareAndSwap(remote, WORDS, 42, 77)));
    seen.add("kept=" + previous(endpoint, WorkRequest.compareAndSwap(remote, WORDS, 42, 99)));
    get(endpoint.execute(WorkRequest.atomicWrite(remote, WORDS + 8, 1L << 40)));

    int half = SIZE / 2;
    local.put(0, Payload.of(WRITTEN, SIZE));
    get(endpoint.execute(WorkRequest.write(local, 0, half, remote, DATA)));
    get(endpoint.execute(WorkRequest.flushToVisibility(remote)));
    get(
        endpoint.execute(
            WorkRequest.writeWithImmediate(local, half, half, remote, DATA + half, 16_909_060)));

    Completion offer = get(endpoint.execute(WorkRequest.receive(local, 0, SIZE)));
    seen.add("immediate=" + offer.immediate().orElseThrow());
    RemoteRegion window = deserialize(local.get(0, offer.length()));
    local.put(0, Payload.of(WINDOWED, WINDOW_SIZE));
    get(endpoint.execute(WorkRequest.write(local, 0, WINDOW_SIZE, window, 0)));
    local.put(0, Payload.of(SENT, SIZE));
    get(endpoint.execute(WorkRequest.sendWithInvalidate(local, 0, SIZE, window)));

    Completion last = get(endpoint.execute(WorkRequest.receive(local, 0, SIZE)));
    seen.add("received=" + text(local.get(0, last.length())));
    Mono<String> stale =
        endpoint
            .execute(WorkRequest.write(local, 0, 1, window, 0))
            .thenReturn("allowed")
            .onErrorResume(WorkFailedException.class, e -> Mono.just(e.status().name()));
    seen.add("stale=" + get(stale));
    endpoint.close().block();
    return seen.toString();
  }

  private static long previous(RdmaEndpoint endpoint, WorkRequest atomic) {
    return get(endpoint.execute(atomic)).previousValue();
  }

  /** A descriptor is {@code Serializable}, so that form is on users' wires too. */
  private static byte[] serialize(RemoteRegion descriptor) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(descriptor);
    }
    return bytes.toByteArray();
  }

  private static RemoteRegion deserialize(byte[] bytes) throws IOException, ClassNotFoundException {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return (RemoteRegion) in.readObject();
    }
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  /** Private data arrives padded with zeros, which {@code trim} removes. */
  private static String text(byte[] bytes) {
    return new String(bytes, UTF_8).trim();
  }

  private static <T> T get(Mono<T> result) {
    return result.blockOptional().orElseThrow();
  }
}
