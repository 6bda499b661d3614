/** The byte-stream client, the RESP client, and Lettuce on RDMA. */
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module io.reactorrdma.client {
  requires transitive io.netty.handler;
  requires transitive io.reactorrdma.core;
  requires io.netty.resolver;
  requires org.slf4j;
  requires static lettuce.core;
  requires static micrometer.core;
  requires static micrometer.observation;

  exports io.reactorrdma.client;
  exports io.reactorrdma.client.lettuce;
  exports io.reactorrdma.client.resp;
  exports io.reactorrdma.client.resp.internal to
      io.reactorrdma.service;
}
