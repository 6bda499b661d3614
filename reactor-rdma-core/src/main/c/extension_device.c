/* What devices there are, and what they report by themselves. Native.java documents each call. */
#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

EXTENSION(jstring, deviceNames, jboolean connected) {
  char names[4096] = "";
  size_t length = 0;
  struct ibv_device **devices = ibv_get_device_list(NULL);
  for (struct ibv_device **each = devices; each && *each; each++) {
    if (has_connections(*each) == connected && length + IBV_SYSFS_NAME_MAX + 2 < sizeof names) {
      length += sprintf(names + length, "%s%s", length ? ", " : "", ibv_get_device_name(*each));
    }
  }
  if (devices) {
    ibv_free_device_list(devices);
  }
  return (*env)->NewStringUTF(env, names);
}

EXTENSION(jlong, listDevices) { return handle_or_errno(ibv_get_device_list(NULL)); }

EXTENSION(void, freeDevices, jlong list) { ibv_free_device_list(pointer(list)); }

EXTENSION(jlong, listSharedContexts) { return handle_of(rdma_get_devices(NULL)); }

EXTENSION(void, freeSharedContexts, jlong list) { rdma_free_devices(pointer(list)); }

EXTENSION(jlongArray, entries, jlong handle) {
  void **list = pointer(handle);
  jsize count = 0;
  while (list[count]) {
    count++;
  }
  jlongArray entries = (*env)->NewLongArray(env, count);
  for (jsize i = 0; i < count && !(*env)->ExceptionCheck(env); i++) {
    jlong entry = handle_of(list[i]);
    (*env)->SetLongArrayRegion(env, entries, i, 1, &entry);
  }
  return entries;
}

EXTENSION(jlong, deviceOf, jlong context) {
  return handle_of(((struct ibv_context *)pointer(context))->device);
}

EXTENSION(jlong, openContext, jlong device) { return handle_or_errno(ibv_open_device(pointer(device))); }

EXTENSION(jint, closeContext, jlong context) { return status_of(ibv_close_device(pointer(context))); }

EXTENSION(jstring, deviceName, jlong device) {
  return (*env)->NewStringUTF(env, ibv_get_device_name(pointer(device)));
}

EXTENSION(jstring, queryPort, jlong context, jint number, jintArray out) {
  struct ibv_port_attr port;
  if (ibv_query_port(pointer(context), number, &port) != 0) {
    return NULL;
  }
  jint fields[] = {128 << port.active_mtu, port.link_layer == IBV_LINK_LAYER_ETHERNET};
  (*env)->SetIntArrayRegion(env, out, 0, sizeof fields / sizeof *fields, fields);
  return (*env)->ExceptionCheck(env) ? NULL : (*env)->NewStringUTF(env, ibv_port_state_str(port.state));
}

EXTENSION(jint, asyncDescriptor, jlong context) {
  return non_blocking(((struct ibv_context *)pointer(context))->async_fd);
}

EXTENSION(jint, nextAsyncEvent, jlong context, jlongArray element_out) {
  struct ibv_async_event event;
  if (ibv_get_async_event(pointer(context), &event) != 0) {
    return negated_errno();
  }
  int of_port = event.event_type == IBV_EVENT_PORT_ACTIVE || event.event_type == IBV_EVENT_PORT_ERR;
  jlong element = of_port ? event.element.port_num : handle_of(event.element.qp);
  ibv_ack_async_event(&event);
  (*env)->SetLongArrayRegion(env, element_out, 0, 1, &element);
  return event.event_type;
}

EXTENSION(jstring, asyncEventText, jint type) {
  return (*env)->NewStringUTF(env, ibv_event_type_str((enum ibv_event_type)type));
}

EXTENSION(jlong, descriptorsOf, jlong handle) {
  const struct ibv_context *context = pointer(handle);
  return (jlong)((uint64_t)context->cmd_fd << 32 | (uint32_t)context->async_fd);
}

static int are_of_one_device(int first, int second) {
  struct statx one;
  struct statx other;
  return statx(first, "", AT_EMPTY_PATH, STATX_INO, &one) == 0 &&
         statx(second, "", AT_EMPTY_PATH, STATX_INO, &other) == 0 && one.stx_ino == other.stx_ino &&
         one.stx_rdev_major == other.stx_rdev_major && one.stx_rdev_minor == other.stx_rdev_minor;
}

/* The descriptors stay open, on /dev/null, since librdmacm will close them one day. */
EXTENSION(jint, abandonDevice, jlong own, jlong shared_descriptors) {
  int commands = (int)(shared_descriptors >> 32);
  int events = (int)shared_descriptors;
  /* Otherwise librdmacm has closed them, and the numbers may be another file's by now. */
  if (!are_of_one_device(commands, ((struct ibv_context *)pointer(own))->cmd_fd)) {
    return 0;
  }
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing < 0) {
    return negated_errno();
  }
  int failed = dup3(nothing, events, O_CLOEXEC) < 0 || dup3(nothing, commands, O_CLOEXEC) < 0;
  int error = failed ? negated_errno() : 0;
  close(nothing);
  return error;
}
