/* Connection-manager calls that DiSNI lacks. Native.java documents each. */
#include "support.h"

#define MAX_PRIVATE_DATA 255

union address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
  jbyte bytes[sizeof(struct sockaddr_in6)];
};

static struct sockaddr *read_address(JNIEnv *env, jbyteArray source, union address *address) {
  (*env)->GetByteArrayRegion(env, source, 0, sizeof address->bytes, address->bytes);
  return &address->any;
}

static uint8_t read_private_data(JNIEnv *env, jbyteArray source, jbyte *data) {
  jsize length = (*env)->GetArrayLength(env, source);
  length = length < MAX_PRIVATE_DATA ? length : MAX_PRIVATE_DATA;
  (*env)->GetByteArrayRegion(env, source, 0, length, data);
  return (uint8_t)length;
}

EXTENSION(jint, eventDescriptor, jlong channel) {
  return non_blocking(((struct rdma_event_channel *)pointer(channel))->fd);
}

EXTENSION(jlong, createId, jlong channel) {
  struct rdma_cm_id *id = NULL;
  return handle_or_errno(rdma_create_id(pointer(channel), &id, NULL, RDMA_PS_TCP) == 0 ? id : NULL);
}

EXTENSION(jint, nextEvent, jlong channel, jlongArray fields_out, jbyteArray data_out) {
  struct rdma_cm_event *event;
  if (rdma_get_cm_event(pointer(channel), &event) != 0) {
    return negated_errno();
  }
  const struct rdma_conn_param *peer = &event->param.conn;
  jlong fields[] = {handle_of(event->id), handle_of(event->listen_id), event->event,
                    event->status,        peer->responder_resources,   peer->initiator_depth};
  jint length = peer->private_data ? peer->private_data_len : 0;
  jbyte data[MAX_PRIVATE_DATA];
  if (length > 0) {
    memcpy(data, peer->private_data, length);
  }
  rdma_ack_cm_event(event);
  (*env)->SetLongArrayRegion(env, fields_out, 0, sizeof fields / sizeof *fields, fields);
  if (!(*env)->ExceptionCheck(env)) {
    (*env)->SetByteArrayRegion(env, data_out, 0, length, data);
  }
  return length;
}

EXTENSION(jint, bind, jlong id, jbyteArray local) {
  union address address;
  return status_of(rdma_bind_addr(pointer(id), read_address(env, local, &address)));
}

EXTENSION(jint, listen, jlong id, jint backlog) { return status_of(rdma_listen(pointer(id), backlog)); }

EXTENSION(jint, resolveAddress, jlong id, jbyteArray remote, jint timeout_ms) {
  union address address;
  struct sockaddr *target = read_address(env, remote, &address);
  return status_of(rdma_resolve_addr(pointer(id), NULL, target, timeout_ms));
}

EXTENSION(void, address, jlong id, jboolean remote, jbyteArray out) {
  const void *address = remote ? rdma_get_peer_addr(pointer(id)) : rdma_get_local_addr(pointer(id));
  (*env)->SetByteArrayRegion(env, out, 0, sizeof(struct sockaddr_in6), address);
}

EXTENSION(jlong, context, jlong id) { return handle_of(((struct rdma_cm_id *)pointer(id))->verbs); }

EXTENSION(jint, setTrafficClass, jlong id, jint traffic_class) {
  uint8_t value = (uint8_t)traffic_class;
  return status_of(
      rdma_set_option(pointer(id), RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &value, sizeof value));
}

EXTENSION(jint, keepToFamily, jlong id) {
  int on = 1;
  return status_of(rdma_set_option(pointer(id), RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &on, sizeof on));
}

EXTENSION(jint, offer, jlong id, jboolean accept, jlong qp, jint reads_in, jint reads_out,
          jint retries, jint rnr_retries, jbyteArray private_data) {
  jbyte data[MAX_PRIVATE_DATA];
  struct rdma_conn_param offer = {
      .private_data = data,
      .private_data_len = read_private_data(env, private_data, data),
      .responder_resources = reads_in,
      .initiator_depth = reads_out,
      .flow_control = 1,
      .retry_count = retries,
      .rnr_retry_count = rnr_retries,
      .qp_num = ((struct ibv_qp *)pointer(qp))->qp_num,
  };
  offer_vendor_options(pointer(id), pointer(qp));
  return status_of(accept ? rdma_accept(pointer(id), &offer) : rdma_connect(pointer(id), &offer));
}

EXTENSION(jint, establish, jlong id) { return status_of(rdma_establish(pointer(id))); }

EXTENSION(jint, reject, jlong id, jbyteArray private_data) {
  jbyte data[MAX_PRIVATE_DATA];
  uint8_t length = read_private_data(env, private_data, data);
  return status_of(rdma_reject(pointer(id), data, length));
}
