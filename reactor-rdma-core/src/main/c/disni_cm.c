/* DiSNI's connection-manager calls. */
#include "support.h"

/* DiSNI lets a request have several buffers but cannot ask for room, so all get this much. */
#define BUFFERS_PER_REQUEST 4

DISNI(jlong, createEventChannel) {
  return handle_or_throw(env, rdma_create_event_channel(), "rdma_create_event_channel");
}

DISNI(jlong, createId, jlong channel, jshort port_space) {
  struct rdma_cm_id *id = NULL;
  int result = rdma_create_id(pointer(channel), &id, NULL, (enum rdma_port_space)port_space);
  return handle_or_throw(env, result == 0 ? id : NULL, "rdma_create_id");
}

DISNI(jlong, createQP, jlong handle, jlong pd, jlong send_cq, jlong receive_cq, jint type,
      jint send_depth, jint receive_depth, jint max_inline) {
  struct rdma_cm_id *id = pointer(handle);
  struct ibv_device_attr device;
  int buffers = 1;
  if (id->verbs && ibv_query_device(id->verbs, &device) == 0) {
    buffers = device.max_sge < BUFFERS_PER_REQUEST ? device.max_sge : BUFFERS_PER_REQUEST;
  }
  struct ibv_qp_init_attr attributes = {
      .send_cq = pointer(send_cq),
      .recv_cq = pointer(receive_cq),
      .qp_type = (enum ibv_qp_type)type,
      .cap = {.max_send_wr = send_depth,
              .max_recv_wr = receive_depth,
              .max_send_sge = buffers,
              .max_recv_sge = buffers,
              .max_inline_data = max_inline},
  };
  int result = rdma_create_qp(id, pointer(pd), &attributes);
  return handle_or_throw(env, result == 0 ? id->qp : NULL, "rdma_create_qp");
}

DISNI(void, bindAddr, jlong id, jlong address) {
  throw_if(env, status_of(rdma_bind_addr(pointer(id), pointer(address))), "rdma_bind_addr");
}

DISNI(void, listen, jlong id, jint backlog) {
  throw_if(env, status_of(rdma_listen(pointer(id), backlog)), "rdma_listen");
}

DISNI(void, resolveAddr, jlong id, jlong source, jlong target, jint timeout_ms) {
  int result = rdma_resolve_addr(pointer(id), pointer(source), pointer(target), timeout_ms);
  throw_if(env, status_of(result), "rdma_resolve_addr");
}

DISNI(void, resolveRoute, jlong id, jint timeout_ms) {
  throw_if(env, status_of(rdma_resolve_route(pointer(id), timeout_ms)), "rdma_resolve_route");
}

/* Java never sees the event's address, so it is acknowledged here and not in ackCmEvent. */
DISNI(jint, getCmEvent, jlong handle, jlong listener_out, jlong id_out, jint timeout_ms) {
  struct rdma_event_channel *channel = pointer(handle);
  struct rdma_cm_event *event;
  if (!await_readable(channel->fd, timeout_ms) || rdma_get_cm_event(channel, &event) != 0) {
    return -1;
  }
  *(jlong *)pointer(listener_out) = handle_of(event->listen_id);
  *(jlong *)pointer(id_out) = handle_of(event->id);
  jint type = event->event;
  rdma_ack_cm_event(event);
  return type;
}

DISNI(jint, ackCmEvent, jint type UNUSED) { return 0; }

static struct rdma_conn_param parameters(jint retries, jint rnr_retries) {
  return (struct rdma_conn_param){.responder_resources = RDMA_MAX_RESP_RES,
                                  .initiator_depth = RDMA_MAX_INIT_DEPTH,
                                  .retry_count = retries,
                                  .rnr_retry_count = rnr_retries};
}

DISNI(void, connect, jlong id, jint retries, jint rnr_retries, jlong data, jbyte data_length) {
  struct rdma_conn_param request = parameters(retries, rnr_retries);
  request.private_data = pointer(data);
  request.private_data_len = data ? (uint8_t)data_length : 0;
  throw_if(env, status_of(rdma_connect(pointer(id), &request)), "rdma_connect");
}

DISNI(void, accept, jlong id, jint retries, jint rnr_retries) {
  struct rdma_conn_param reply = parameters(retries, rnr_retries);
  throw_if(env, status_of(rdma_accept(pointer(id), &reply)), "rdma_accept");
}

DISNI(jint, disconnect, jlong id) { return rdma_disconnect(pointer(id)); }

DISNI(jint, destroyEventChannel, jlong channel) {
  rdma_destroy_event_channel(pointer(channel));
  return 0;
}

DISNI(jint, destroyCmId, jlong id) { return rdma_destroy_id(pointer(id)); }

DISNI(jint, destroyQP, jlong id) {
  rdma_destroy_qp(pointer(id));
  return 0;
}

DISNI(jint, destroyEp, jlong id) {
  rdma_destroy_ep(pointer(id));
  return 0;
}

/* DiSNI understands IPv4 only. */
static jint copy_ipv4(const struct sockaddr *address, jlong out) {
  if (address->sa_family != AF_INET) {
    return -1;
  }
  memcpy(pointer(out), address, sizeof(struct sockaddr_in));
  return 0;
}

DISNI(jint, getSrcAddr, jlong id, jlong out) {
  return copy_ipv4(rdma_get_local_addr(pointer(id)), out);
}

DISNI(jint, getDstAddr, jlong id, jlong out) {
  return copy_ipv4(rdma_get_peer_addr(pointer(id)), out);
}

/* A wildcard listener has no device. Given -1, DiSNI asks each accepted identifier for its own. */
DISNI(jlong, getContext, jlong handle) {
  const struct rdma_cm_id *id = pointer(handle);
  return id->verbs ? handle_of(id->verbs) : -1;
}
