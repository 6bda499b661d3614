module modular {
  requires io.reactorrdma.client;
  requires io.reactorrdma.core;
  requires io.reactorrdma.server;
  requires reactor.blockhound;
  requires reactor.core;
  requires reactor.netty.core;

  uses reactor.blockhound.integration.BlockHoundIntegration;
}
