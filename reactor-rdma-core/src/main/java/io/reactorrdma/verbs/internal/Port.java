package io.reactorrdma.verbs.internal;

/**
 * A port of a device.
 *
 * @param state as the kernel names it, such as ACTIVE or DOWN
 * @param linkLayer InfiniBand or Ethernet
 * @param mtu the active MTU in bytes
 */
public record Port(Capabilities capabilities, int number, String state, String linkLayer, int mtu) {
  public String device() {
    return capabilities.device();
  }
}
