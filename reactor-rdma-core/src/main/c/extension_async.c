/* What devices there are, and what they report by themselves. Native.java documents each call. */
#include "support.h"

static void put_handle(JNIEnv *env, jlongArray out, int index, const void *address) {
  jlong handle = handle_of(address);
  if (!(*env)->ExceptionCheck(env) && index < (*env)->GetArrayLength(env, out)) {
    (*env)->SetLongArrayRegion(env, out, index, 1, &handle);
  }
}

EXTENSION(jlong, listDevices, jlongArray out) {
  struct ibv_device **devices = ibv_get_device_list(NULL);
  for (int i = 0; devices && devices[i]; i++) {
    put_handle(env, out, i, devices[i]);
  }
  return handle_or_errno(devices);
}

EXTENSION(void, freeDevices, jlong list) { ibv_free_device_list(pointer(list)); }

EXTENSION(jlong, listSharedContexts, jlongArray out) {
  struct ibv_context **contexts = rdma_get_devices(NULL);
  for (int i = 0; contexts && contexts[i]; i++) {
    put_handle(env, out, i, contexts[i]);
  }
  return handle_of(contexts);
}

EXTENSION(void, freeSharedContexts, jlong list) { rdma_free_devices(pointer(list)); }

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
