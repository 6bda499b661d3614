/*
 * Queue pairs whose state changes we make ourselves. Left to librdmacm, a queue pair takes its
 * retry counts from the peer: Valkey's server asks for no RNR retries, so a pause in it would kill
 * the connection, and its client asks for 7 retries, which Soft-RoCE takes as "for ever".
 */
#include "support.h"

/* 0.64 ms. The default makes a sender that found no receive wait for 655 ms. */
#define RNR_TIMER_CODE 12

/* Asks the connection manager what the move to a state needs. */
static int attributes_for(jlong id, enum ibv_qp_state state, struct ibv_qp_attr *attributes,
                          int *mask) {
  *attributes = (struct ibv_qp_attr){.qp_state = state};
  return status_of(rdma_init_qp_attr(pointer(id), attributes, mask));
}

static int move_to_init(jlong id, struct ibv_qp *qp) {
  struct ibv_qp_attr attributes;
  int mask;
  int error = attributes_for(id, IBV_QPS_INIT, &attributes, &mask);
  return error ? error : -ibv_modify_qp(qp, &attributes, mask);
}

EXTENSION(jlong, createQueuePair, jlong id, jlong pd, jlong cq, jlong srq, jint send_depth,
          jint receive_depth, jint max_inline, jint pieces, jintArray granted_out) {
  struct ibv_qp_init_attr attributes = {
      .send_cq = pointer(cq),
      .recv_cq = pointer(cq),
      .srq = pointer(srq),
      .qp_type = IBV_QPT_RC,
      .cap = {.max_send_wr = send_depth,
              .max_recv_wr = srq ? 0 : receive_depth,
              .max_send_sge = pieces,
              .max_recv_sge = srq ? 0 : pieces,
              .max_inline_data = max_inline},
  };
  struct ibv_qp *qp = ibv_create_qp(pointer(pd), &attributes);
  if (!qp) {
    return negated_errno();
  }
  int error = move_to_init(id, qp);
  if (error) {
    ibv_destroy_qp(qp);
    return error;
  }
  jint granted[] = {(jint)qp->qp_num, granted_inline(&attributes, max_inline)};
  (*env)->SetIntArrayRegion(env, granted_out, 0, 2, granted);
  return handle_of(qp);
}

EXTENSION(jint, makeReady, jlong id, jlong handle, jint reads_in, jint reads_out, jint retries,
          jint rnr_retries, jint traffic_class, jint timeout, jint least_timeout) {
  struct ibv_qp *qp = pointer(handle);
  struct ibv_qp_attr attributes;
  int mask;
  apply_vendor_options(pointer(id), qp);
  /* Once more, since the access rights are known only now that the peer has spoken. */
  int error = move_to_init(id, qp);
  if (error || (error = attributes_for(id, IBV_QPS_RTR, &attributes, &mask))) {
    return error;
  }
  attributes.min_rnr_timer = RNR_TIMER_CODE;
  attributes.max_dest_rd_atomic = reads_in;
  if (traffic_class) {
    attributes.ah_attr.grh.traffic_class = traffic_class;
  }
  error = -ibv_modify_qp(qp, &attributes, mask);
  if (error || (error = attributes_for(id, IBV_QPS_RTS, &attributes, &mask))) {
    return error;
  }
  attributes.max_rd_atomic = reads_out;
  if (timeout) {
    attributes.timeout = timeout;
  } else if (attributes.timeout < least_timeout) {
    attributes.timeout = least_timeout;
  }
  attributes.retry_cnt = retries;
  attributes.rnr_retry = rnr_retries;
  return -ibv_modify_qp(qp, &attributes, mask);
}

EXTENSION(jint, queryQueuePair, jlong qp, jintArray out) {
  struct ibv_qp_attr now;
  struct ibv_qp_init_attr created;
  int mask = IBV_QP_CAP | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_AV | IBV_QP_TIMEOUT;
  int error = ibv_query_qp(pointer(qp), &now, mask, &created);
  if (error) {
    return -error;
  }
  jint fields[] = {(jint)created.cap.max_send_wr, (jint)created.cap.max_recv_wr, now.retry_cnt,
                   now.rnr_retry, now.ah_attr.grh.traffic_class, now.timeout};
  (*env)->SetIntArrayRegion(env, out, 0, sizeof fields / sizeof *fields, fields);
  return 0;
}

EXTENSION(jint, failQueuePair, jlong qp) {
  struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_ERR};
  return -ibv_modify_qp(pointer(qp), &attributes, IBV_QP_STATE);
}

EXTENSION(jint, destroyQueuePair, jlong qp) { return -ibv_destroy_qp(pointer(qp)); }

EXTENSION(jlong, createSharedQueue, jlong pd, jint depth) {
  struct ibv_srq_init_attr attributes = {.attr = {.max_wr = depth, .max_sge = 1}};
  return handle_or_errno(ibv_create_srq(pointer(pd), &attributes));
}

EXTENSION(jint, destroySharedQueue, jlong srq) { return -ibv_destroy_srq(pointer(srq)); }
