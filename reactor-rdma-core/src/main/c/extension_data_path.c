/* Posting and polling, a batch to a call. Records.java gives the layout of the records. */
#include "support.h"

#include <arpa/inet.h>

#define BATCH 64
#define SEND_WORDS 8
#define RECEIVE_WORDS 3
#define COMPLETION_WORDS 3
#define MOST_PIECES 16
#define PIECE_WORDS 2
#define LISTED UINT32_MAX

/* The order of Opcode.java. */
enum opcode {
  SEND,
  SEND_WITH_IMMEDIATE,
  WRITE,
  WRITE_WITH_IMMEDIATE,
  READ,
  ATOMIC_WRITE,
  COMPARE_AND_SWAP,
  FETCH_AND_ADD,
  SEND_WITH_INVALIDATE,
  BIND_WINDOW,
  OPCODES
};

static const enum ibv_wr_opcode verbs_opcode[OPCODES] = {
    [SEND] = IBV_WR_SEND,
    [SEND_WITH_IMMEDIATE] = IBV_WR_SEND_WITH_IMM,
    [WRITE] = IBV_WR_RDMA_WRITE,
    [WRITE_WITH_IMMEDIATE] = IBV_WR_RDMA_WRITE_WITH_IMM,
    [READ] = IBV_WR_RDMA_READ,
    /* Few devices have the opcode of that name; all store an aligned word in one piece. */
    [ATOMIC_WRITE] = IBV_WR_RDMA_WRITE,
    [COMPARE_AND_SWAP] = IBV_WR_ATOMIC_CMP_AND_SWP,
    [FETCH_AND_ADD] = IBV_WR_ATOMIC_FETCH_AND_ADD,
    [SEND_WITH_INVALIDATE] = IBV_WR_SEND_WITH_INV,
    [BIND_WINDOW] = IBV_WR_BIND_MW,
};

static uint32_t high(jlong word) { return (uint32_t)((uint64_t)word >> 32); }

static uint32_t low(jlong word) { return (uint32_t)word; }

static jlong pack(uint32_t upper, uint32_t lower) { return (jlong)((uint64_t)upper << 32 | lower); }

static struct ibv_sge buffer_of(const jlong *words) {
  return (struct ibv_sge){.addr = words[0], .length = high(words[1]), .lkey = low(words[1])};
}

/* Takes the buffers that a record names, and returns their number. */
static int take_buffers(const jlong *records, const jlong *record, struct ibv_sge *out) {
  if (high(record[2]) != LISTED) {
    *out = buffer_of(record + 1);
    /* To some devices a buffer of length 0 means 2 GiB. */
    return out->length > 0;
  }
  const jlong *words = records + record[1];
  int count = low(record[2]) < MOST_PIECES ? (int)low(record[2]) : MOST_PIECES;
  for (int i = 0; i < count; i++) {
    out[i] = buffer_of(words + i * PIECE_WORDS);
  }
  return count;
}

/* Fills in what the less common requests keep in other members of the unions. */
static void specialise(struct ibv_send_wr *request, const jlong *record) {
  switch (high(record[3])) {
  case COMPARE_AND_SWAP:
  case FETCH_AND_ADD:
    request->wr.atomic.compare_add = record[6];
    request->wr.atomic.swap = record[7];
    request->wr.atomic.rkey = high(record[5]);
    break;
  case SEND_WITH_INVALIDATE:
    request->invalidate_rkey = low(record[5]);
    break;
  case BIND_WINDOW:
    request->num_sge = 0;
    request->imm_data = 0;
    request->bind_mw.mw = pointer(record[6]);
    request->bind_mw.rkey = high(record[5]);
    request->bind_mw.bind_info = (struct ibv_mw_bind_info){.mr = pointer(record[7]),
                                                           .addr = record[1],
                                                           .length = high(record[2]),
                                                           .mw_access_flags = low(record[5])};
    break;
  default:
    break;
  }
}

EXTENSION(jint, postSends, jlong qp, jlong source, jint count) {
  const jlong *records = pointer(source);
  struct ibv_send_wr requests[BATCH];
  struct ibv_sge buffers[BATCH * MOST_PIECES];
  struct ibv_sge *unused = buffers;
  if (count < 1 || count > BATCH) {
    return -EINVAL;
  }
  for (int i = 0; i < count; i++) {
    const jlong *record = records + i * SEND_WORDS;
    if (high(record[3]) >= OPCODES) {
      return -EINVAL;
    }
    requests[i] = (struct ibv_send_wr){
        .wr_id = record[0],
        .next = i + 1 < count ? &requests[i + 1] : NULL,
        .sg_list = unused,
        .num_sge = take_buffers(records, record, unused),
        .opcode = verbs_opcode[high(record[3])],
        .send_flags = low(record[3]),
        .imm_data = htonl(low(record[5])),
        .wr.rdma = {.remote_addr = record[4], .rkey = high(record[5])},
    };
    unused += requests[i].num_sge;
    specialise(&requests[i], record);
  }
  struct ibv_send_wr *refused;
  int error = ibv_post_send(pointer(qp), requests, &refused);
  return error > 0 ? -error : error;
}

EXTENSION(jint, postReceives, jlong queue, jboolean shared, jlong source, jint count) {
  const jlong *records = pointer(source);
  struct ibv_recv_wr requests[BATCH];
  struct ibv_sge buffers[BATCH * MOST_PIECES];
  struct ibv_sge *unused = buffers;
  if (count < 1 || count > BATCH) {
    return -EINVAL;
  }
  for (int i = 0; i < count; i++) {
    const jlong *record = records + i * RECEIVE_WORDS;
    requests[i] = (struct ibv_recv_wr){
        .wr_id = record[0],
        .next = i + 1 < count ? &requests[i + 1] : NULL,
        .sg_list = unused,
        .num_sge = take_buffers(records, record, unused),
    };
    unused += requests[i].num_sge;
  }
  struct ibv_recv_wr *refused;
  int error = shared ? ibv_post_srq_recv(pointer(queue), requests, &refused)
                     : ibv_post_recv(pointer(queue), requests, &refused);
  return error > 0 ? -error : error;
}

static enum opcode arrival_of(const struct ibv_wc *completion) {
  if (completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM) {
    return WRITE_WITH_IMMEDIATE;
  }
  /* Soft-RoCE passes on the kernel's bit, which here means a checksum: never set on a connection. */
  if (completion->wc_flags & (IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK)) {
    return SEND_WITH_INVALIDATE;
  }
  return completion->wc_flags & IBV_WC_WITH_IMM ? SEND_WITH_IMMEDIATE : SEND;
}

EXTENSION(jint, poll, jlong cq, jlong out) {
  struct ibv_wc completions[BATCH];
  jlong *records = pointer(out);
  int count = ibv_poll_cq(pointer(cq), BATCH, completions);
  if (count <= 0) {
    return count < 0 ? -EIO : 0;
  }
  for (int i = 0; i < count; i++) {
    const struct ibv_wc *completion = &completions[i];
    /* Of a failed completion, only the identifiers and the status are valid. */
    int received = completion->status == IBV_WC_SUCCESS && (completion->opcode & IBV_WC_RECV);
    jlong *record = records + i * COMPLETION_WORDS;
    record[0] = (jlong)completion->wr_id;
    enum opcode arrival = received ? arrival_of(completion) : SEND;
    uint32_t number = arrival == SEND_WITH_INVALIDATE ? completion->invalidated_rkey
                                                      : ntohl(completion->imm_data);
    record[1] = pack(completion->qp_num, completion->status << 8 | arrival);
    record[2] = received ? pack(completion->byte_len, number) : 0;
  }
  return count;
}

EXTENSION(jint, arm, jlong cq) { return -ibv_req_notify_cq(pointer(cq), 0); }

EXTENSION(jint, completionDescriptor, jlong channel) {
  return non_blocking(((struct ibv_comp_channel *)pointer(channel))->fd);
}

EXTENSION(jboolean, takeCompletionEvent, jlong channel) {
  return take_completion_event(pointer(channel));
}
