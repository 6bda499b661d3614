package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.endpoint.internal.Handoff;
import io.reactorrdma.endpoint.internal.Lifecycle;
import io.reactorrdma.endpoint.internal.MessageBuffers;
import io.reactorrdma.endpoint.internal.RegionMemory;
import io.reactorrdma.endpoint.internal.Registrations;
import io.reactorrdma.endpoint.internal.Signals;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.CmId;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One end of a reliable connection. It is thread-safe, and its publishers do nothing until
 * subscribed to. All but {@link #register} signal on its event loop, where a subscriber must not
 * block, or on Netty's global executor once that loop is shutting down. A subscriber to work that
 * throws an {@link Error} ends this connection and no other.
 *
 * <p>Always {@link #close()} it, even after the peer has: its memory stays readable until then.
 */
public final class RdmaEndpoint {
  /** Long enough that posting costs little, and well within any device's longest message. */
  private static final int PART_BYTES = 1 << 20;

  /** 16 MiB fill a link of 100 Gbit/s for over a millisecond. */
  private static final int PARTS_IN_FLIGHT = 16;

  /** The factory of a read or a write. */
  private interface Transfer {
    WorkRequest make(
        MemoryRegion region, long offset, int length, RemoteRegion remote, long remoteOffset);
  }

  private final WorkQueues queues;
  private final RcConnection connection;
  private final Lifecycle lifecycle;
  private final Registrations registrations;
  private final boolean passive;

  RdmaEndpoint(WorkQueues queues, boolean passive) {
    this.queues = queues;
    this.connection = queues.connection;
    this.lifecycle = queues.lifecycle;
    this.registrations = new Registrations(connection);
    this.passive = passive;
  }

  /**
   * Connects, and emits this endpoint when the connection is established. If that fails or is
   * cancelled, the endpoint is closed: to try again, resolve a new one.
   *
   * <p>It fails with a {@link ConnectionRejectedException} if the server refuses, and with another
   * {@link java.net.ConnectException} if nobody listens or answers in time.
   *
   * @throws IllegalStateException if this endpoint was prepared for a request
   */
  public Mono<RdmaEndpoint> connect() {
    return connect(new byte[0]);
  }

  /**
   * Connects as {@link #connect()} does, and sends bytes that the server finds in {@link
   * ConnectRequest#privateData()}.
   *
   * @throws IllegalArgumentException if there are more than 56 bytes
   */
  public Mono<RdmaEndpoint> connect(byte[] privateData) {
    if (passive) {
      throw new IllegalStateException("This endpoint answers a request: use accept");
    }
    return lifecycle.handshake(this, privateData, CmId.MAX_CONNECT_DATA);
  }

  /**
   * Accepts the request that this endpoint was prepared for, and emits this endpoint when the
   * connection is established. If that fails, as when the client has given up, or is cancelled, the
   * endpoint is closed.
   *
   * @throws IllegalStateException if this endpoint was resolved, and so has no request
   */
  public Mono<RdmaEndpoint> accept() {
    return accept(new byte[0]);
  }

  /**
   * Accepts as {@link #accept()} does, and sends bytes that the client finds in {@link
   * #acceptData()}.
   *
   * @throws IllegalArgumentException if there are more than 196 bytes
   */
  public Mono<RdmaEndpoint> accept(byte[] privateData) {
    if (!passive) {
      throw new IllegalStateException("There is no request: use connect");
    }
    return lifecycle.handshake(this, privateData, CmId.MAX_ACCEPT_DATA);
  }

  /**
   * Returns the events of the connection manager, from the start (it remembers the last 16). It
   * completes if either side closes the connection, and fails if the connection is refused or lost.
   */
  public Flux<CmEvent> events() {
    return lifecycle.events();
  }

  /**
   * Returns ESTABLISHED if the connection is or has been, and then CLOSED or LOST. It never fails.
   */
  public Flux<ConnectionEvent> connectionEvents() {
    return events()
        .filter(event -> event.type() == CmEventType.ESTABLISHED)
        .map(event -> ConnectionEvent.ESTABLISHED)
        .concatWithValues(ConnectionEvent.CLOSED)
        .onErrorReturn(ConnectionEvent.LOST);
  }

  /**
   * Returns what the server sent with its accept, perhaps padded with zeros; nothing before that.
   */
  public byte[] acceptData() {
    return lifecycle.acceptData();
  }

  /**
   * Allocates zeroed, pinned memory and registers it, as {@link #register(RegionSpec)} does.
   *
   * @throws IllegalArgumentException if the size is not from 1 byte to 16 TiB
   */
  public Mono<MemoryRegion> register(long size, Access... access) {
    return register(RegionSpec.of(size, access));
  }

  /**
   * Allocates memory as the spec says and registers it, for use on this endpoint alone. Each
   * subscriber gets a region of its own, which lasts until the region or the endpoint is closed.
   * Cancelling before the region is emitted frees it.
   *
   * <p>It signals on one of up to 16 threads that serve no connection, so the subscriber may take
   * its time to fill the region.
   *
   * <p>It fails with an {@link IOException} if the connection has ended, if the pinned budget or
   * the memlock limit is reached, or if the device or the system lacks what the spec asks for.
   */
  public Mono<MemoryRegion> register(RegionSpec spec) {
    return handOver(registrations.of(spec));
  }

  /**
   * Registers the bytes of a direct buffer from its position to its limit, as they are at this
   * call. Nothing is copied, and the buffer is kept reachable until the region is closed and work
   * on it has ended. Until then, do not free its memory by other means, as by closing its {@code
   * Arena}. Threads, cancelling and errors are as for {@link #register(RegionSpec)}.
   *
   * <p>On {@code shm} no other process can map such memory, so a peer's access is copied through
   * this endpoint's event loop.
   *
   * @throws IllegalArgumentException if the buffer is on the heap or empty, or is read-only and a
   *     right other than {@link Access#REMOTE_READ} is asked for
   */
  public Mono<MemoryRegion> register(ByteBuffer buffer, Access... access) {
    return handOver(registrations.of(buffer, access));
  }

  /**
   * Registers the whole capacity of a direct buffer, whatever its indexes, as {@link
   * #register(ByteBuffer, Access...)} does. Each subscription retains the buffer, and releases it
   * when the region is closed and work on it has ended, or if registering fails. The caller's own
   * reference stays the caller's, to release at any time after subscribing.
   *
   * <p>A buffer that can grow is refused, since Netty frees its old memory when it does. Cutting
   * one down with {@code capacity(int)} frees memory as releasing it too often does, so do neither.
   * The large buffers of an RDMA channel's allocator may be resized: their memory stays until the
   * region is closed, and the region refuses further use.
   *
   * @throws IllegalArgumentException as for a {@code ByteBuffer}, or if the buffer is composite or
   *     can grow
   */
  public Mono<MemoryRegion> register(ByteBuf buffer, Access... access) {
    return handOver(registrations.of(buffer, access));
  }

  /**
   * Maps the whole of a file, of any size, and registers it. The mapping is read-only unless the
   * rights include or imply {@link Access#LOCAL_WRITE}, and then writes reach the file. All of the
   * file is read into memory before the region is emitted. Threads, cancelling and errors are as
   * for {@link #register(RegionSpec)}; it also fails with an {@link IOException} if the file is
   * missing, empty or out of reach, or if Linux will not pin it for writing.
   *
   * @throws IllegalArgumentException if the path is not of the default file system, or if {@link
   *     Access#WINDOWS} is asked for on a read-only mapping
   */
  public Mono<MemoryRegion> register(Path file, Access... access) {
    return handOver(registrations.of(file, access));
  }

  private Mono<MemoryRegion> handOver(Supplier<CompletableFuture<RegionMemory>> register) {
    return Handoff.of(
        Signals.offLoop(connection.loop()),
        () -> register.get().thenApply(MemoryRegion::new),
        region -> region.thenAccept(MemoryRegion::close));
  }

  /**
   * Opens part of a region, registered with {@link Access#WINDOWS}, to the peer under a key of its
   * own. It waits for the connection to be established. The subscriber closes the window;
   * cancelling before it is emitted closes it too. It fails with an {@link IOException} if the
   * device has no windows or the connection ends.
   *
   * @throws IllegalArgumentException if the region is another endpoint's or lacks the rights
   * @throws IndexOutOfBoundsException if the part does not lie in the region
   */
  public Mono<MemoryWindow> bindWindow(
      MemoryRegion region, long offset, int length, Access... access) {
    return MemoryWindow.bind(queues, region, offset, length, access);
  }

  /**
   * Posts one request, and emits its completion. It is empty only for a receive on a connection
   * that was closed in order. Errors and cancelling are as for {@link #completions}.
   */
  public Mono<Completion> execute(WorkRequest request) {
    return WorkStream.ofOne(queues, request);
  }

  /**
   * Posts work as fast as the queue takes it, and tells only how it all ended. The device is asked
   * for few completions but for errors, so this is the quickest way to move much. Errors and
   * cancelling are as for {@link #completions}.
   */
  public Mono<Void> executeAll(Publisher<? extends WorkRequest> work) {
    return WorkStream.of(queues, work, Void.class, queues.depth).then();
  }

  /**
   * Posts work, and emits a completion for each request. A completion cannot be held back, so
   * demand gates the posting: a request is taken from {@code work} only when its completion has
   * been asked for, and at most the queue depth are in flight. Receives that are in flight together
   * need different buffers.
   *
   * <p>Sends complete in their order and receives in theirs. Sends wait for the connection to be
   * established. A request that fails ends this with a {@link WorkFailedException}; but if the
   * connection is closed in order while only receives are waiting, this completes. So it does for
   * the next 64 subscribers, and then it fails, which ends a {@code repeat()}.
   *
   * <p>A request that the device does not {@linkplain #supports support} ends this with an {@link
   * RdmaException} before it is posted, and the connection goes on.
   *
   * <p>Cancelling passes unposted requests, and the completions of posted sends, to the discard
   * hook. It cannot recall what has been posted. The message that a cancelled receive catches goes
   * to the next receive, in that one's buffer, even after the peer has closed; if that buffer is
   * too short, or is used in place while another cancelled receive is still posted on it, that
   * receive fails and the message stays. At most the queue depth of messages are kept, until {@link
   * #close()} discards them. The cancelled receive's buffer may be read, closed or named in another
   * receive, but its message will overwrite what else is put there.
   *
   * <p>Put a {@code timeout} directly after this, and even a message that arrives as the timer
   * fires is kept.
   */
  public Flux<Completion> completions(Publisher<? extends WorkRequest> work) {
    return WorkStream.of(queues, work, Completion.class, queues.depth);
  }

  /**
   * Reads a range of the peer's memory, of any length, into a region. It is read in parts of 1 MiB,
   * whose completions are emitted in order, so the subscriber can use each part as it arrives. A
   * part is posted only when its completion has been asked for, and at most 16 are in flight.
   * Errors and cancelling are as for {@link #completions}: parts that are in flight at a cancel
   * still arrive.
   *
   * @throws IllegalArgumentException if a right that {@link WorkRequest#read} needs is lacking
   * @throws IndexOutOfBoundsException if the range does not lie in both regions
   */
  public Flux<Completion> readRange(
      MemoryRegion region, long offset, long length, RemoteRegion from, long fromOffset) {
    return inParts(WorkRequest::read, region, offset, length, from, fromOffset);
  }

  /**
   * Writes a range of a region, of any length, to the peer's memory, in parts as {@link #readRange}
   * reads one.
   *
   * @throws IllegalArgumentException if the peer has not granted {@link Access#REMOTE_WRITE}
   * @throws IndexOutOfBoundsException if the range does not lie in both regions
   */
  public Flux<Completion> writeRange(
      MemoryRegion region, long offset, long length, RemoteRegion to, long toOffset) {
    return inParts(WorkRequest::write, region, offset, length, to, toOffset);
  }

  private Flux<Completion> inParts(
      Transfer transfer,
      MemoryRegion region,
      long offset,
      long length,
      RemoteRegion remote,
      long remoteOffset) {
    Objects.checkFromIndexSize(offset, length, region.size());
    Objects.checkFromIndexSize(remoteOffset, length, remote.length());
    transfer.make(region, offset, 0, remote, remoteOffset); // It checks the rights.
    Flux<WorkRequest> parts =
        Flux.range(0, Math.toIntExact((length + PART_BYTES - 1) / PART_BYTES))
            .map(
                number -> {
                  long done = (long) number * PART_BYTES;
                  int count = (int) Math.min(PART_BYTES, length - done);
                  return transfer.make(region, offset + done, count, remote, remoteOffset + done);
                });
    return Flux.from(
        WorkStream.of(queues, parts, Completion.class, Math.min(PARTS_IN_FLIGHT, queues.depth)));
  }

  /**
   * Emits the peer's messages in order, from buffers that the endpoint registers, posts by demand,
   * and frees when it is closed. They take at most 256 KiB, or twice {@code maxLength} if that is
   * more. Without demand the peer's sends wait, or without {@link DeviceFeature#RNR_RETRY} end the
   * connection. With several subscribers each message goes to one.
   *
   * <p>It completes when the connection is closed in order. It fails with an {@link IOException} if
   * the connection is lost, if the buffers cannot be registered, or if a message is longer than
   * {@code maxLength}, which ends the connection. Cancelling loses nothing: as with {@link
   * #completions}, what has not been emitted goes to the next subscriber or receive.
   *
   * @throws IllegalArgumentException if {@code maxLength} is not from 1 byte to 512 MiB
   */
  public Flux<ReceivedMessage> messages(int maxLength) {
    if (maxLength < 1 || maxLength > MessageBuffers.LONGEST_MESSAGE) {
      throw new IllegalArgumentException(
          "maxLength must be from 1 byte to 512 MiB, not " + maxLength);
    }
    WorkRequest receive = WorkRequest.receiveMessage(maxLength);
    // Unlike repeat(), this emits only on the thread that asks, so the loop posts all in one batch.
    Flux<WorkRequest> receives = Flux.generate(sink -> sink.next(receive));
    int buffers = MessageBuffers.count(maxLength, queues.depth);
    return WorkStream.of(queues, receives, ReceivedMessage.class, buffers);
  }

  /** Returns the provider that carries this connection. */
  public RdmaProvider provider() {
    return connection.provider();
  }

  /** Returns whether this end's device has the feature. Work that needs one it lacks is refused. */
  public boolean supports(DeviceFeature feature) {
    return connection.capabilities().has(feature);
  }

  /** Returns the address of this end. */
  public InetSocketAddress localAddress() {
    return requireNonNull(connection.localAddress());
  }

  /** Returns the peer's address. */
  public InetSocketAddress remoteAddress() {
    return connection.remoteAddress();
  }

  /**
   * Disconnects at once when subscribed to, flushes unfinished work, and frees the queue pair and
   * all regions and windows. It completes when that is done, and may be subscribed to again.
   * Cancelling does not stop the close.
   */
  public Mono<Void> close() {
    return Handoff.ofAction(queues.signals, lifecycle::release);
  }

  void release() {
    lifecycle.release();
  }
}
