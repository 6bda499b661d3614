/* What a card refuses to post, and what happens when it is polled. */
#include "shim.h"

#include <signal.h>

static struct ibv_context_ops real;

/* A reliable connection keeps its order, so nothing follows a packet that is always lost. */
static struct ibv_qp *stuck;

static uint32_t length_of(const struct ibv_send_wr *request) {
  uint32_t length = 0;
  for (int i = 0; i < request->num_sge; i++) {
    length += request->sg_list[i].length;
  }
  return length;
}

static int allows(const struct ibv_send_wr *request) {
  if ((request->send_flags & IBV_SEND_INLINE) && length_of(request) > card->inline_bytes) {
    return 0;
  }
  switch (request->opcode) {
  case IBV_WR_RDMA_WRITE_WITH_IMM:
    return has(WRITE_IMMEDIATE);
  case IBV_WR_SEND_WITH_IMM:
    return has(SEND_IMMEDIATE);
  case IBV_WR_ATOMIC_CMP_AND_SWP:
  case IBV_WR_ATOMIC_FETCH_AND_ADD:
    return has(ATOMICS);
  case IBV_WR_BIND_MW:
  case IBV_WR_SEND_WITH_INV:
    return !does(NEVER_BINDS);
  case IBV_WR_RDMA_READ:
    return request->num_sge <= card->read_buffers &&
           (!does(READS_NEED_REMOTE_WRITE) || request->num_sge == 0 ||
            may_be_written_remotely(request->sg_list[0].lkey));
  default:
    return 1;
  }
}

/* Within one call nothing has completed, so all that follows a fetch there must wait for it. */
static int could_overtake(const struct ibv_send_wr *first, const struct ibv_send_wr *request) {
  int fetching = 0;
  for (; first != request; first = first->next) {
    fetching &= !(first->send_flags & IBV_SEND_FENCE) || (request->send_flags & IBV_SEND_INLINE);
    fetching |= first->opcode == IBV_WR_RDMA_READ || first->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
                first->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
  }
  /* Inline bytes are copied during the call, whatever the fence. */
  return fetching && request->opcode != IBV_WR_RDMA_READ &&
         (request->send_flags & (IBV_SEND_FENCE | IBV_SEND_INLINE)) != IBV_SEND_FENCE;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *first, struct ibv_send_wr **refused) {
  for (struct ibv_send_wr *each = first; card && each; each = each->next) {
    if (does(IGNORES_INLINE)) {
      each->send_flags &= ~IBV_SEND_INLINE;
    }
    if (each->send_flags & IBV_SEND_FENCE) {
      trace("fenced opcode %d", each->opcode);
    }
    if (!allows(each) || could_overtake(first, each)) {
      trace("refused opcode %d of %u bytes", each->opcode, length_of(each));
      *refused = first;
      return EINVAL;
    }
    stuck = small_mtu && length_of(each) > 1024 ? qp : stuck;
  }
  return small_mtu && qp == stuck ? 0 : real.post_send(qp, first, refused);
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions) {
  if (cq == freed_ring) {
    trace("polled a freed ring");
    raise(SIGKILL);
  }
  return real.poll_cq(cq, most, completions);
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type) {
  return has(WINDOWS) ? real.alloc_mw(pd, type) : refuse(EOPNOTSUPP);
}

void wrap_data_path(struct ibv_context *context) {
  real = context->ops;
  context->ops.post_send = post_send;
  context->ops.poll_cq = poll_cq;
  context->ops.alloc_mw = alloc_mw;
}
