/*
 * A libibverbs that completes each request at once, by copying within the process. Preloaded, it
 * lets the real disni code run at native speed, so that our own cost can be measured.
 *
 * It has only what a stream of small messages needs: SEND and WRITE, with one buffer. It checks no
 * key and frees nothing. One thread must do all the posting and polling.
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#undef ibv_query_port
#undef ibv_reg_mr

#define DEPTH 32768
#define MOST_QUEUE_PAIRS 256

struct queue {
  struct ibv_cq verbs;
  unsigned head, tail;
  int armed;
  struct ibv_wc entries[DEPTH];
};

struct channel {
  struct ibv_comp_channel verbs;
  struct ibv_cq *queue;
};

struct receive {
  uint64_t id, address;
};

struct queue_pair {
  struct ibv_qp verbs;
  struct queue_pair *peer;
  unsigned head, tail;
  struct receive receives[DEPTH];
};

static struct ibv_device device = {.name = "memory0", .transport_type = IBV_TRANSPORT_IB};
static struct queue_pair *queue_pairs[MOST_QUEUE_PAIRS];
static uint32_t last_number;

static void complete(struct ibv_cq *cq, struct ibv_wc entry) {
  struct queue *queue = (struct queue *)cq;
  queue->entries[queue->tail++ % DEPTH] = entry;
  if (queue->armed) {
    queue->armed = 0;
    eventfd_write(cq->channel->fd, 1);
  }
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused) {
  struct queue_pair *peer = ((struct queue_pair *)qp)->peer;
  for (; request; request = request->next) {
    int is_send = request->opcode == IBV_WR_SEND || request->opcode == IBV_WR_SEND_WITH_IMM;
    int arrives = is_send || request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    if ((!arrives && request->opcode != IBV_WR_RDMA_WRITE) || request->num_sge > 1 ||
        (arrives && peer->head == peer->tail)) {
      *refused = request;
      return EINVAL;
    }
    struct receive receive = arrives ? peer->receives[peer->head++ % DEPTH] : (struct receive){0};
    uint32_t length = request->num_sge ? request->sg_list->length : 0;
    if (length) {
      memcpy((void *)(is_send ? receive.address : request->wr.rdma.remote_addr),
             (void *)request->sg_list->addr, length);
    }
    if (arrives) {
      complete(peer->verbs.recv_cq,
               (struct ibv_wc){.wr_id = receive.id,
                               .opcode = is_send ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM,
                               .byte_len = length,
                               .imm_data = request->imm_data,
                               .qp_num = peer->verbs.qp_num,
                               .wc_flags = request->opcode == IBV_WR_SEND ? 0 : IBV_WC_WITH_IMM});
    }
    if (request->send_flags & IBV_SEND_SIGNALED) {
      complete(qp->send_cq, (struct ibv_wc){.wr_id = request->wr_id, .qp_num = qp->qp_num});
    }
  }
  return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **) {
  struct queue_pair *own = (struct queue_pair *)qp;
  for (; request; request = request->next) {
    own->receives[own->tail++ % DEPTH] =
        (struct receive){request->wr_id, request->num_sge ? request->sg_list->addr : 0};
  }
  return 0;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *out) {
  struct queue *queue = (struct queue *)cq;
  int count = 0;
  while (count < most && queue->head != queue->tail) {
    out[count++] = queue->entries[queue->head++ % DEPTH];
  }
  return count;
}

static int req_notify_cq(struct ibv_cq *cq, int) {
  ((struct queue *)cq)->armed = 1;
  return 0;
}

struct ibv_device **ibv_get_device_list(int *count) {
  static struct ibv_device *all[] = {&device, NULL};
  if (count) {
    *count = 1;
  }
  return all;
}

void ibv_free_device_list(struct ibv_device **) {}

struct ibv_context *ibv_open_device(struct ibv_device *opened) {
  struct ibv_context *context = calloc(1, sizeof *context);
  *context = (struct ibv_context){.device = opened,
                                  .async_fd = eventfd(0, 0),
                                  .num_comp_vectors = 1,
                                  .ops = {.post_send = post_send,
                                          .post_recv = post_recv,
                                          .poll_cq = poll_cq,
                                          .req_notify_cq = req_notify_cq}};
  return context;
}

int ibv_query_device(struct ibv_context *, struct ibv_device_attr *out) {
  *out = (struct ibv_device_attr){.max_cqe = DEPTH,
                                  .max_qp_wr = DEPTH,
                                  .max_sge = 1,
                                  .max_sge_rd = 1,
                                  .max_qp_rd_atom = 1,
                                  .max_qp_init_rd_atom = 1,
                                  .phys_port_cnt = 1};
  return 0;
}

/* The header's wrapper has zeroed the whole structure, which starts as this older one does. */
int ibv_query_port(struct ibv_context *, uint8_t, struct _compat_ibv_port_attr *out) {
  struct ibv_port_attr *port = (struct ibv_port_attr *)out;
  port->state = IBV_PORT_ACTIVE;
  port->active_mtu = IBV_MTU_4096;
  return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  struct ibv_pd *pd = calloc(1, sizeof *pd);
  pd->context = context;
  return pd;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int) {
  struct ibv_mr *mr = calloc(1, sizeof *mr);
  *mr = (struct ibv_mr){.pd = pd, .addr = address, .length = length, .lkey = 1, .rkey = 1};
  return mr;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t,
                                unsigned int access) {
  return ibv_reg_mr(pd, address, length, (int)access);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
  struct channel *channel = calloc(1, sizeof *channel);
  channel->verbs = (struct ibv_comp_channel){.context = context, .fd = eventfd(0, 0)};
  return &channel->verbs;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int, void *,
                             struct ibv_comp_channel *channel, int) {
  struct queue *queue = calloc(1, sizeof *queue);
  queue->verbs.context = context;
  queue->verbs.channel = channel;
  if (channel) {
    ((struct channel *)channel)->queue = &queue->verbs;
  }
  return &queue->verbs;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **) {
  eventfd_t count;
  *cq = ((struct channel *)channel)->queue;
  return eventfd_read(channel->fd, &count);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted) {
  if (last_number + 1 == MOST_QUEUE_PAIRS) {
    errno = ENOMEM;
    return NULL;
  }
  struct queue_pair *made = queue_pairs[++last_number] = calloc(1, sizeof *made);
  made->verbs.context = pd->context;
  made->verbs.send_cq = wanted->send_cq;
  made->verbs.recv_cq = wanted->recv_cq;
  made->verbs.qp_num = last_number;
  return &made->verbs;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask) {
  if (mask & IBV_QP_DEST_QPN) {
    ((struct queue_pair *)qp)->peer = queue_pairs[attributes->dest_qp_num];
  }
  return 0;
}

void ibv_ack_cq_events(struct ibv_cq *, unsigned int) {}
int ibv_destroy_qp(struct ibv_qp *) { return 0; }
int ibv_destroy_cq(struct ibv_cq *) { return 0; }
int ibv_destroy_comp_channel(struct ibv_comp_channel *) { return 0; }
int ibv_dereg_mr(struct ibv_mr *) { return 0; }
int ibv_dealloc_pd(struct ibv_pd *) { return 0; }
int ibv_query_ece(struct ibv_qp *, struct ibv_ece *) { return EOPNOTSUPP; }
