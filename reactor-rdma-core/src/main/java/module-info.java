/** Verbs, their publishers, the Netty channel and the RESP codec. */
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module io.reactorrdma.core {
  requires transitive io.netty.buffer;
  requires transitive io.netty.common;
  requires transitive io.netty.transport;
  requires transitive org.jspecify;
  requires transitive org.reactivestreams;
  requires transitive reactor.core;
  requires transitive reactor.netty.core;
  requires disni;
  requires io.netty.codec;
  requires io.netty.handler;
  requires io.netty.resolver;
  requires io.netty.resolver.dns;
  requires io.netty.transport.classes.epoll;
  requires io.netty.transport.unix.common;
  requires jdk.management;
  requires jdk.net;
  requires jdk.unsupported;
  requires org.slf4j;
  requires static micrometer.commons;
  requires static micrometer.core;
  requires static micrometer.observation;
  requires static reactor.blockhound;

  exports io.reactorrdma.channel;
  exports io.reactorrdma.connection;
  exports io.reactorrdma.doctor;
  exports io.reactorrdma.endpoint;
  exports io.reactorrdma.metrics;
  exports io.reactorrdma.resp;
  exports io.reactorrdma.verbs;
  exports io.reactorrdma.verbs.disni;
  exports io.reactorrdma.channel.internal.fallback to
      io.reactorrdma.server;
  exports io.reactorrdma.channel.internal.options to
      io.reactorrdma.cli,
      io.reactorrdma.client,
      io.reactorrdma.grpc,
      io.reactorrdma.server;
  exports io.reactorrdma.channel.internal.transport to
      io.reactorrdma.client,
      io.reactorrdma.server;
  exports io.reactorrdma.connection.internal.polling to
      io.reactorrdma.client,
      io.reactorrdma.server;
  exports io.reactorrdma.connection.internal.pool to
      io.reactorrdma.server;
  exports io.reactorrdma.internal to
      io.reactorrdma.cli,
      io.reactorrdma.client,
      io.reactorrdma.server,
      io.reactorrdma.service;
  exports io.reactorrdma.internal.loop to
      io.reactorrdma.client,
      io.reactorrdma.server;
  exports io.reactorrdma.internal.memory to
      io.reactorrdma.server;
  exports io.reactorrdma.metrics.internal to
      io.reactorrdma.client,
      io.reactorrdma.server,
      io.reactorrdma.service;
  exports io.reactorrdma.resp.internal to
      io.reactorrdma.cli,
      io.reactorrdma.client,
      io.reactorrdma.server;

  uses io.reactorrdma.verbs.RdmaProvider;

  provides io.reactorrdma.verbs.RdmaProvider with
      io.reactorrdma.verbs.disni.internal.DisniProvider,
      io.reactorrdma.verbs.shm.ShmProvider;
}
