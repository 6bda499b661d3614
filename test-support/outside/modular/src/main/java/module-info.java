module modular {
  requires io.reactorrdma.client;
  requires io.reactorrdma.server;
}
