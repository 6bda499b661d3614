/* The librdmacm that goes with memory_verbs.c: one listener, and clients in the same process. */
#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct id {
  struct rdma_cm_id verbs;
  struct id *peer;
  uint32_t queue_pair;
};

struct event {
  struct rdma_cm_event verbs;
  char private_data[256];
};

/* Events pass through this pipe as pointers. */
static int events[2];
static struct rdma_cm_id *listener;

static int tell(struct rdma_cm_id *id, enum rdma_cm_event_type type,
                const struct rdma_conn_param *offer) {
  struct event *event = calloc(1, sizeof *event);
  event->verbs = (struct rdma_cm_event){.id = id, .listen_id = listener, .event = type};
  if (offer) {
    event->verbs.param.conn = *offer;
    event->verbs.param.conn.private_data =
        memcpy(event->private_data, offer->private_data, offer->private_data_len);
  }
  return write(events[1], &event, sizeof event) < 0 ? -1 : 0;
}

struct ibv_context **rdma_get_devices(int *count) {
  static struct ibv_context *all[2];
  if (!all[0]) {
    all[0] = ibv_open_device(ibv_get_device_list(NULL)[0]);
  }
  if (count) {
    *count = 1;
  }
  return all;
}

void rdma_free_devices(struct ibv_context **) {}

struct rdma_event_channel *rdma_create_event_channel(void) {
  static struct rdma_event_channel channel;
  if (pipe(events) != 0) {
    return NULL;
  }
  channel.fd = events[0];
  return &channel;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event) {
  return read(channel->fd, event, sizeof *event) < 0 ? -1 : 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *event) {
  free(event);
  return 0;
}

int rdma_create_id(struct rdma_event_channel *, struct rdma_cm_id **id, void *,
                   enum rdma_port_space) {
  *id = calloc(1, sizeof(struct id));
  (*id)->verbs = rdma_get_devices(NULL)[0];
  return 0;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address) {
  memcpy(&id->route.addr.src_sin6, address, sizeof(struct sockaddr_in6));
  return 0;
}

int rdma_listen(struct rdma_cm_id *id, int) {
  listener = id;
  return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *, struct sockaddr *target, int) {
  rdma_bind_addr(id, target);
  id->route.addr.dst_sin6 = id->route.addr.src_sin6;
  return tell(id, RDMA_CM_EVENT_ADDR_RESOLVED, NULL);
}

int rdma_resolve_route(struct rdma_cm_id *id, int) {
  return tell(id, RDMA_CM_EVENT_ROUTE_RESOLVED, NULL);
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *offer) {
  struct id *client = (struct id *)id;
  struct id *server = calloc(1, sizeof *server);
  *server = (struct id){.verbs = *id, .peer = client};
  client->peer = server;
  client->queue_pair = offer->qp_num;
  return tell(&server->verbs, RDMA_CM_EVENT_CONNECT_REQUEST, offer);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *offer) {
  struct id *server = (struct id *)id;
  server->queue_pair = offer->qp_num;
  return tell(&server->peer->verbs, RDMA_CM_EVENT_CONNECT_RESPONSE, offer);
}

int rdma_establish(struct rdma_cm_id *id) {
  return tell(&((struct id *)id)->peer->verbs, RDMA_CM_EVENT_ESTABLISHED, NULL);
}

int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *attributes, int *mask) {
  *mask = IBV_QP_STATE;
  if (attributes->qp_state == IBV_QPS_RTR) {
    attributes->dest_qp_num = ((struct id *)id)->peer->queue_pair;
    *mask |= IBV_QP_DEST_QPN;
  }
  return 0;
}

int rdma_set_option(struct rdma_cm_id *, int, int, void *, size_t) { return 0; }
int rdma_get_remote_ece(struct rdma_cm_id *, struct ibv_ece *) { return EOPNOTSUPP; }
int rdma_disconnect(struct rdma_cm_id *) { return 0; }
int rdma_destroy_id(struct rdma_cm_id *) { return 0; }
