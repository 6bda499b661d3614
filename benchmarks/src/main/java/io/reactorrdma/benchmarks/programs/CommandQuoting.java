package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.RespHandler;
import tools.jackson.databind.json.JsonMapper;

/**
 * The same record in the same JSON, as an ordinary command: no interface, header or interceptor.
 */
final class CommandQuoting implements Quoting {
  private final JsonMapper json = JsonMapper.shared();

  @Override
  public int serve(String host) {
    RespHandler handler =
        RespHandler.builder()
            .immediate(
                "QUOTE",
                2,
                request ->
                    RespValue.bulk(
                        json.writeValueAsBytes(
                            json.readValue(request.bytes(1), Quote.class).priced())))
            .build();
    return Transport.RDMA.serve(host, handler).port();
  }

  @Override
  public Stub dial(String host, int port) {
    RespClient client = RespClient.builder(Transport.checkedClient(host, port)).build();
    return new ReactiveStub(
        draft ->
            client
                .call("QUOTE", (Object) json.writeValueAsBytes(draft))
                .map(reply -> json.readValue(reply.asBytes(), Quote.class)));
  }
}
