package io.reactorrdma.server;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.resp.RespHandler;

class InProcessServiceCallsTest extends ServiceCallsContract {
  @Override
  RespClient.Builder serve(RespHandler handler) {
    return RespClient.builder(handler.inProcess());
  }
}
