package io.reactorrdma.verbs.disni.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.internal.loop.DescriptorWatch;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.internal.DeviceEvents;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one device's asynchronous events, and tells the queue pairs hit. Control thread's. */
final class AsyncEvents {
  private static final Logger log = LoggerFactory.getLogger(AsyncEvents.class);

  final Set<DisniQueuePair> queuePairs = new HashSet<>();

  private final DeviceEvents published;
  private final long context;
  private final String device;
  private final Runnable onRemoved;
  private final DescriptorWatch watch;

  AsyncEvents(
      EventLoop control, DeviceEvents published, long context, String device, Runnable onRemoved)
      throws IOException {
    this.published = published;
    this.context = context;
    this.device = device;
    this.onRemoved = onRemoved;
    int descriptor =
        (int) Errors.check(Native.asyncDescriptor(context), "watch the device's events");
    this.watch = DescriptorWatch.start(control, descriptor, this::take);
  }

  private void take() {
    long[] element = new long[1];
    int code = Native.nextAsyncEvent(context, element);
    if (code == -Errors.EAGAIN) {
      return;
    }
    DeviceEvent.Type type = code < 0 ? DeviceEvent.Type.DEVICE_REMOVED : type(code);
    if (type == DeviceEvent.Type.DEVICE_REMOVED) {
      onRemoved.run();
      return;
    }
    String description = Native.asyncEventText(code);
    DeviceEvent event =
        new DeviceEvent(
            type,
            device,
            type == DeviceEvent.Type.PORT_DOWN ? "port " + element[0] + " is down" : description);

    tell(event, element[0]);
  }

  /** Stops reading, as the descriptor would now always be readable, and tells everyone. */
  void removed() {
    watch.close();
    tell(
        new DeviceEvent(
            DeviceEvent.Type.DEVICE_REMOVED, device, "the device was removed, or has failed"),
        0);
  }

  void close() {
    watch.close();
  }

  private void tell(DeviceEvent event, long element) {
    DeviceEvent.Type type = event.type();
    if (type == DeviceEvent.Type.DEVICE_REMOVED
        || type == DeviceEvent.Type.PORT_DOWN
        || type == DeviceEvent.Type.QUEUE_ERROR) {
      log.warn("{}", event);
    }
    published.publish(event);
    for (DisniQueuePair queuePair : queuePairs) {
      queuePair.tellIfHit(event, element);
    }
  }

  /** Translates {@code enum ibv_event_type}. */
  private static DeviceEvent.Type type(int code) {
    return switch (code) {
      case 0, 14 -> DeviceEvent.Type.QUEUE_ERROR;
      case 1, 2, 3 -> DeviceEvent.Type.QUEUE_PAIR_ERROR;
      case 8 -> DeviceEvent.Type.DEVICE_REMOVED;
      case 9 -> DeviceEvent.Type.PORT_UP;
      case 10 -> DeviceEvent.Type.PORT_DOWN;
      case 16 -> DeviceEvent.Type.LAST_WQE_REACHED;
      default -> DeviceEvent.Type.OTHER;
    };
  }
}
