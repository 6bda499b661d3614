package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.LOCAL_WRITE;

import io.reactorrdma.fixtures.Fabric;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A client that sends numbers, one to a message, and a server with slots to receive them in. */
abstract class MessageFixture extends EndpointFixture {
  static final int SLOT = 8;
  static final int SLOTS = 4;
  static final int MOST_NUMBERS = 1024;

  MemoryRegion inbox;
  MemoryRegion outbox;

  MessageFixture(Fabric fabric) {
    super(fabric);
  }

  @Override
  void connect(RdmaEndpoints forClient, RdmaEndpoints forServer) {
    super.connect(forClient, forServer);
    inbox = server.register(SLOTS * SLOT, LOCAL_WRITE).block(PATIENCE);
    outbox = client.register(MOST_NUMBERS * SLOT, LOCAL_WRITE).block(PATIENCE);
    IntStream.range(0, MOST_NUMBERS)
        .forEach(number -> outbox.put((long) number * SLOT, bytesOf(number)));
  }

  static byte[] bytesOf(long number) {
    return ByteBuffer.allocate(SLOT).putLong(number).array();
  }

  static int numberIn(byte[] bytes) {
    return Math.toIntExact(ByteBuffer.wrap(bytes).getLong());
  }

  static List<Integer> numbers(int first, int last) {
    return IntStream.rangeClosed(first, last).boxed().toList();
  }

  WorkRequest receiveIn(int slot) {
    return WorkRequest.receive(inbox, (long) slot * SLOT, SLOT);
  }

  WorkRequest sendOf(int number) {
    return WorkRequest.send(outbox, (long) number * SLOT, SLOT);
  }

  int numberInSlot(int slot) {
    return numberIn(inbox.get((long) slot * SLOT, SLOT));
  }

  /** Reads the buffer that the completion's request names. */
  static int numberOf(Completion done) {
    return numberIn(done.request().region().get(done.request().offset(), done.length()));
  }

  Mono<Void> sending(int first, int last) {
    return client.executeAll(Flux.fromIterable(numbers(first, last)).map(this::sendOf));
  }

  void send(int first, int last) {
    sending(first, last).block(PATIENCE);
  }

  /** Returns when the endpoint's loop has acted on all that was asked of it before. */
  static void settle(RdmaEndpoint endpoint) {
    endpoint.completions(Mono.empty()).blockLast(PATIENCE);
  }

  /** Has the server post the receives, and cancels them. */
  void abandon(WorkRequest... receives) {
    var waiting = server.completions(Flux.just(receives)).subscribe();
    settle(server);
    waiting.dispose();
    settle(server);
  }

  /** Closes the client, and waits until the server has heard of it. */
  void peerCloses() {
    client.close().block(PATIENCE);
    server.events().blockLast(PATIENCE);
  }
}
