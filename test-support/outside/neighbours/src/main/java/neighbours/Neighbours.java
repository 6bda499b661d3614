package neighbours;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.transport.netty.client.TcpClientTransport;
import io.rsocket.transport.netty.server.CloseableChannel;
import io.rsocket.transport.netty.server.TcpServerTransport;
import io.rsocket.util.DefaultPayload;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** Sends a word through Lettuce and one through RSocket, and prints what comes back. */
public final class Neighbours {
  private static final String HOST = "127.0.0.1";

  public static void main(String[] arguments) {
    System.out.printf("%s from Lettuce, %s from RSocket%n", lettuce("hello"), rsocket("hello"));
  }

  private static String lettuce(String word) {
    RespHandler cache = RespHandler.builder().include(Cache.create()).build();
    DisposableServer server = RdmaServer.create().host(HOST).port(7379).handle(cache).bindNow();
    RedisClient client = RdmaLettuce.create().client(RedisURI.create(HOST, 7379));
    try {
      RedisCommands<String, String> commands = client.connect().sync();
      commands.set("word", word);
      return commands.get("word");
    } finally {
      client.shutdown();
      server.disposeNow();
    }
  }

  private static String rsocket(String word) {
    LoopResources rdma = RdmaLoopResources.create();
    CloseableChannel server =
        RSocketServer.create(SocketAcceptor.forRequestResponse(Mono::just))
            .bindNow(
                TcpServerTransport.create(TcpServer.create().runOn(rdma).host(HOST).port(7380)));
    RSocket client =
        RSocketConnector.connectWith(
                TcpClientTransport.create(TcpClient.create().runOn(rdma).host(HOST).port(7380)))
            .block();
    try {
      return client.requestResponse(DefaultPayload.create(word)).block().getDataUtf8();
    } finally {
      client.dispose();
      server.dispose();
    }
  }
}
