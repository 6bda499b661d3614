package io.reactorrdma.grpc;

class ShmInteropTest extends InteropContract {
  @Override
  String host() {
    return "127.0.0.1";
  }
}
