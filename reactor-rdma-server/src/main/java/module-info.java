/** The server, RESP command routing and the in-memory cache. */
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module io.reactorrdma.server {
  requires transitive io.netty.handler;
  requires transitive io.reactorrdma.core;
  requires org.slf4j;
  requires static micrometer.core;
  requires static micrometer.observation;

  exports io.reactorrdma.server;
  exports io.reactorrdma.server.cache;
  exports io.reactorrdma.server.resp;
}
