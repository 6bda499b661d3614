/* DiSNI's verbs calls, and the layout facts that it checks on start-up. */
#include "support.h"

#include <stddef.h>

#define DISNI_INTERFACE_VERSION 32

DISNI(jlong, allocPd, jlong context) {
  return handle_or_throw(env, ibv_alloc_pd(pointer(context)), "ibv_alloc_pd");
}

DISNI(jlong, createCompChannel, jlong context) {
  return handle_or_throw(env, ibv_create_comp_channel(pointer(context)), "ibv_create_comp_channel");
}

DISNI(jlong, createCQ, jlong context, jlong channel, jint entries, jint vector) {
  struct ibv_cq *cq = ibv_create_cq(pointer(context), entries, NULL, pointer(channel), vector);
  return handle_or_throw(env, cq, "ibv_create_cq");
}

/* DiSNI 2.1 drops the caller's attributes and always passes 0, so there is nothing to apply. */
DISNI(jint, modifyQP, jlong qp UNUSED, jlong attributes UNUSED) {
  throw_if(env, EOPNOTSUPP, "modifyQP, to which DiSNI passes no attributes,");
  return -1;
}

DISNI(jlong, regMr, jlong pd, jlong address, jint length, jint access, jlong local_key_out,
      jlong remote_key_out, jlong handle_out) {
  struct ibv_mr *mr = ibv_reg_mr(pointer(pd), pointer(address), (uint32_t)length, access);
  if (mr) {
    *(uint32_t *)pointer(local_key_out) = mr->lkey;
    *(uint32_t *)pointer(remote_key_out) = mr->rkey;
    *(uint32_t *)pointer(handle_out) = mr->handle;
  }
  return handle_or_throw(env, mr, "ibv_reg_mr");
}

/* Returns the operations that on-demand paging supports on a reliable connection, or -1. */
DISNI(jint, queryOdpSupport, jlong context) {
  struct ibv_device_attr_ex device;
  if (ibv_query_device_ex(pointer(context), NULL, &device) != 0 ||
      !(device.odp_caps.general_caps & IBV_ODP_SUPPORT)) {
    return -1;
  }
  return (jint)device.odp_caps.per_transport_caps.rc_odp_caps;
}

DISNI(jint, expPrefetchMr, jlong handle, jlong address, jint length) {
  const struct ibv_mr *mr = pointer(handle);
  struct ibv_sge range = {.addr = address, .length = length, .lkey = mr->lkey};
  int error = ibv_advise_mr(mr->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, &range, 1);
  throw_if(env, error, "ibv_advise_mr");
  return error;
}

DISNI(void, deregMr, jlong mr) { throw_if(env, ibv_dereg_mr(pointer(mr)), "ibv_dereg_mr"); }

DISNI(void, postSend, jlong qp, jlong requests) {
  struct ibv_send_wr *refused;
  throw_if(env, ibv_post_send(pointer(qp), pointer(requests), &refused), "ibv_post_send");
}

DISNI(void, postRecv, jlong qp, jlong requests) {
  struct ibv_recv_wr *refused;
  throw_if(env, ibv_post_recv(pointer(qp), pointer(requests), &refused), "ibv_post_recv");
}

DISNI(jint, getCqEvent, jlong handle, jint timeout_ms) {
  struct ibv_comp_channel *channel = pointer(handle);
  return await_readable(channel->fd, timeout_ms) && take_completion_event(channel) ? 0 : -1;
}

DISNI(jint, ackCqEvent, jlong cq UNUSED, jint count UNUSED) { return 0; }

DISNI(jint, pollCQ, jlong cq, jint most, jlong out) {
  return ibv_poll_cq(pointer(cq), most, pointer(out));
}

DISNI(jint, reqNotifyCQ, jlong cq, jint solicited_only) {
  int error = ibv_req_notify_cq(pointer(cq), solicited_only);
  throw_if(env, error, "ibv_req_notify_cq");
  return error;
}

DISNI(jint, destroyCompChannel, jlong channel) {
  return ibv_destroy_comp_channel(pointer(channel));
}

DISNI(jint, deallocPd, jlong pd) { return ibv_dealloc_pd(pointer(pd)); }

DISNI(jint, destroyCQ, jlong cq) { return ibv_destroy_cq(pointer(cq)); }

DISNI(jint, getQpNum, jlong qp) { return (jint)((struct ibv_qp *)pointer(qp))->qp_num; }

DISNI(jint, getContextFd, jlong context) {
  return ((struct ibv_context *)pointer(context))->cmd_fd;
}

DISNI(jint, getContextNumCompVectors, jlong context) {
  return ((struct ibv_context *)pointer(context))->num_comp_vectors;
}

DISNI(jint, getPdHandle, jlong pd) { return (jint)((struct ibv_pd *)pointer(pd))->handle; }

DISNI(jint, getSockAddrInSize) { return sizeof(struct sockaddr_in); }

DISNI(jint, getIbvRecvWRSize) { return sizeof(struct ibv_recv_wr); }

DISNI(jint, getIbvSendWRSize) { return sizeof(struct ibv_send_wr); }

DISNI(jint, getIbvSgeSize) { return sizeof(struct ibv_sge); }

DISNI(jint, getIbvWCSize) { return sizeof(struct ibv_wc); }

DISNI(jint, getRemoteAddressOffset) { return offsetof(struct ibv_send_wr, wr.rdma.remote_addr); }

DISNI(jint, getRKeyOffset) { return offsetof(struct ibv_send_wr, wr.rdma.rkey); }

DISNI(jint, getVersion) { return DISNI_INTERFACE_VERSION; }
