/*
 * Enhanced connection establishment (ECE), by which two cards of one vendor agree on extras such as
 * selective repeat. librdmacm does this only for queue pairs of its own. The calls came with
 * rdma-core 31, so they are looked up; without them, or a device that has options, nothing happens.
 */
#include "linking.h"
#include "support.h"

/* struct ibv_ece, which older headers lack. */
struct options {
  uint32_t vendor_id;
  uint32_t options;
  uint32_t comp_mask;
};

static int succeeds(const char *function, void *subject, struct options *options) {
  int (*call)(void *, struct options *) = dlsym(RTLD_DEFAULT, function);
  return call && call(subject, options) == 0 && options->vendor_id != 0;
}

void offer_vendor_options(struct rdma_cm_id *id, struct ibv_qp *qp) {
  struct options own = {0};
  if (succeeds("ibv_query_ece", qp, &own)) {
    succeeds("rdma_set_local_ece", id, &own);
  }
}

void apply_vendor_options(struct rdma_cm_id *id, struct ibv_qp *qp) {
  struct options own = {0};
  struct options peer = {0};
  if (succeeds("rdma_get_remote_ece", id, &peer) && succeeds("ibv_query_ece", qp, &own)) {
    own.options = peer.vendor_id == own.vendor_id ? peer.options : 0;
    succeeds("ibv_set_ece", qp, &own);
  }
}
