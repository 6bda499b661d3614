/*
 * What a C program spends on memory_verbs.c: two queue pairs on one thread pass 64 bytes back and
 * forth, with the verbs that a channel uses. It takes orders as Rounds.java describes.
 */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SIZE 64
#define WINDOW (128 * 1024)
#define RECEIVES 1024
#define REPOST_BATCH 64
#define SIGNAL_EVERY 16

struct end {
  struct ibv_qp *qp;
  struct end *peer;
  uint64_t sent, received;
  char window[WINDOW];
};

static struct end ends[2];
static struct ibv_cq *cq;

static void require(int condition, const char *what) {
  if (!condition) {
    printf("%s failed\n", what);
    exit(1);
  }
}

static long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void post_receives(struct end *end) {
  struct ibv_recv_wr requests[REPOST_BATCH], *refused;
  for (int i = 0; i < REPOST_BATCH; i++) {
    requests[i] = (struct ibv_recv_wr){.next = i + 1 < REPOST_BATCH ? &requests[i + 1] : NULL};
  }
  require(ibv_post_recv(end->qp, requests, &refused) == 0, "ibv_post_recv");
}

/* Sends a message, and returns where the peer has received it. */
static const char *pass(struct end *from, const void *message) {
  struct end *to = from->peer;
  struct ibv_sge buffer = {.addr = (uintptr_t)message, .length = SIZE};
  struct ibv_send_wr request = {
      .sg_list = &buffer,
      .num_sge = 1,
      .opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
      .send_flags = IBV_SEND_INLINE | (from->sent % SIGNAL_EVERY ? 0 : IBV_SEND_SIGNALED),
      .wr.rdma.remote_addr = (uintptr_t)to->window + from->sent * SIZE % WINDOW};
  struct ibv_send_wr *refused;
  struct ibv_wc completions[2];
  from->sent++;
  require(ibv_post_send(from->qp, &request, &refused) == 0, "ibv_post_send");
  require(ibv_poll_cq(cq, 2, completions) > 0 && completions[0].byte_len == SIZE, "ibv_poll_cq");
  const char *arrived = to->window + to->received++ * SIZE % WINDOW;
  if (to->received % REPOST_BATCH == 0) {
    post_receives(to);
  }
  return arrived;
}

static void connect_ends(void) {
  struct ibv_context *context = ibv_open_device(ibv_get_device_list(NULL)[0]);
  cq = ibv_create_cq(context, RECEIVES, NULL, NULL, 0);
  struct ibv_qp_init_attr wanted = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC};
  for (int i = 0; i < 2; i++) {
    ends[i].qp = ibv_create_qp(ibv_alloc_pd(context), &wanted);
    ends[i].peer = &ends[1 - i];
  }
  for (int i = 0; i < 2; i++) {
    struct ibv_qp_attr path = {.dest_qp_num = ends[i].peer->qp->qp_num};
    ibv_modify_qp(ends[i].qp, &path, IBV_QP_DEST_QPN);
    for (int posted = 0; posted < RECEIVES; posted += REPOST_BATCH) {
      post_receives(&ends[i]);
    }
  }
}

int main(void) {
  connect_ends();
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("Ready\n");
  for (long millis; scanf("%ld %*s", &millis) == 1;) {
    long start = now_ns(), now, round_trips = 0;
    do {
      long message[SIZE / sizeof(long)];
      for (size_t i = 0; i < SIZE / sizeof(long); i++) {
        message[i] = round_trips;
      }
      require(memcmp(pass(&ends[1], pass(&ends[0], message)), message, SIZE) == 0, "The echo");
      round_trips++;
    } while ((now = now_ns()) - start < millis * 1000000);
    printf("Result %ld %ld\n", round_trips, now - start);
  }
}
