/* How a card makes, changes and destroys its queues. */
#include "shim.h"

struct ibv_cq *freed_ring;

static size_t power_of_two(size_t least) {
  size_t size = 1;
  while (size < least) {
    size *= 2;
  }
  return size;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *user,
                             struct ibv_comp_channel *channel, int vector) {
  if (channel) {
    trace("vector %d", vector);
  }
  struct ibv_cq *cq = REAL(ibv_create_cq)(context, entries, user, channel, card ? 0 : vector);
  if (cq && !pin_for(cq, context, power_of_two(entries + 1) * 64)) {
    REAL(ibv_destroy_cq)(cq);
    return refuse(ENOMEM);
  }
  return cq;
}

int ibv_resize_cq(struct ibv_cq *cq, int entries) {
  trace("resize");
  if (does(RESIZE_FREES_RING)) {
    freed_ring = cq;
    return ENOMEM;
  }
  return has(RESIZES) ? REAL(ibv_resize_cq)(cq, entries) : EOPNOTSUPP;
}

int ibv_destroy_cq(struct ibv_cq *cq) {
  unpin_for(cq);
  return REAL(ibv_destroy_cq)(cq);
}

static size_t queue_pair_bytes(const struct ibv_qp_cap *cap) {
  size_t gather = cap->max_send_sge * 16;
  size_t data = cap->max_inline_data ? (4 + cap->max_inline_data + 15) / 16 * 16 : 0;
  size_t entry = (192 + (data > gather ? data : gather) + 63) / 64 * 64;
  return power_of_two(cap->max_send_wr * entry) +
         (cap->max_recv_wr ? power_of_two(cap->max_recv_wr) * 16 : 0);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attributes) {
  struct ibv_qp_cap *cap = &attributes->cap;
  if (card && card->transport == IBV_TRANSPORT_UNSPECIFIED) {
    return refuse(EOPNOTSUPP);
  }
  if (card && ((int)cap->max_send_sge > card->buffers || (int)cap->max_recv_sge > card->buffers ||
               (cap->max_inline_data > card->inline_bytes && !does(CUTS_INLINE)))) {
    return refuse(EINVAL);
  }
  size_t bytes = queue_pair_bytes(cap);
  struct ibv_qp *qp = REAL(ibv_create_qp)(pd, attributes);
  if (qp && !pin_for(qp, pd->context, bytes)) {
    REAL(ibv_destroy_qp)(qp);
    return refuse(ENOMEM);
  }
  if (qp && card && cap->max_inline_data > card->inline_bytes) {
    cap->max_inline_data = card->inline_bytes;
  }
  return qp;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask) {
  struct ibv_qp_attr applied = *attributes;
  if (mask & IBV_QP_TIMEOUT) {
    trace("timeout %d", applied.timeout);
  }
  if (card && card->transport == IWARP) {
    applied.rnr_retry = 0;
  }
  return REAL(ibv_modify_qp)(qp, &applied, mask);
}

int ibv_destroy_qp(struct ibv_qp *qp) {
  unpin_for(qp);
  return REAL(ibv_destroy_qp)(qp);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attributes) {
  if (!has(SHARED_QUEUES)) {
    return refuse(EOPNOTSUPP);
  }
  size_t bytes = power_of_two(attributes->attr.max_wr + 1) * 32;
  struct ibv_srq *srq = REAL(ibv_create_srq)(pd, attributes);
  if (srq && !pin_for(srq, pd->context, bytes)) {
    REAL(ibv_destroy_srq)(srq);
    return refuse(ENOMEM);
  }
  return srq;
}

int ibv_destroy_srq(struct ibv_srq *srq) {
  unpin_for(srq);
  return REAL(ibv_destroy_srq)(srq);
}
