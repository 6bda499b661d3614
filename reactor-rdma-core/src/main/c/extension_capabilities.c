/* What a device can do: what it says, and what only trying shows. Native.java documents each call. */
#include "support.h"

/* Returns the inline size that a queue pair is granted when it asks for this one, or -1. */
static int try_inline(struct ibv_pd *pd, struct ibv_cq *cq, int bytes) {
  struct ibv_qp_init_attr attributes = {
      .send_cq = cq,
      .recv_cq = cq,
      .qp_type = IBV_QPT_RC,
      .cap = {.max_send_wr = 4,
              .max_recv_wr = 4,
              .max_send_sge = 1,
              .max_recv_sge = 1,
              .max_inline_data = bytes},
  };
  struct ibv_qp *qp = ibv_create_qp(pd, &attributes);
  if (!qp) {
    return -1;
  }
  ibv_destroy_qp(qp);
  return granted_inline(&attributes, bytes);
}

/* No device tells its limit. Some refuse a larger size, and others grant less without a word. */
static int largest_inline(struct ibv_pd *pd, int wanted) {
  struct ibv_cq *cq = ibv_create_cq(pd->context, 8, NULL, NULL, 0);
  if (!cq) {
    return 0;
  }
  int best = 0;
  for (int works = 0, fails = wanted + 1, next = wanted; next > works; next = (works + fails) / 2) {
    int granted = try_inline(pd, cq, next);
    if (granted < 0) {
      fails = next;
    } else {
      works = next;
      best = granted;
    }
  }
  ibv_destroy_cq(cq);
  return best;
}

/* A shortage of memory says nothing against the feature. */
static int was_only_short(void) { return errno == ENOMEM || errno == EPERM; }

static int makes_shared_queues(struct ibv_pd *pd) {
  struct ibv_srq_init_attr attributes = {.attr = {.max_wr = 4, .max_sge = 1}};
  errno = 0;
  struct ibv_srq *srq = ibv_create_srq(pd, &attributes);
  return srq ? ibv_destroy_srq(srq) == 0 : was_only_short();
}

static int makes_windows(struct ibv_pd *pd) {
  errno = 0;
  struct ibv_mw *window = ibv_alloc_mw(pd, IBV_MW_TYPE_2);
  return window ? ibv_dealloc_mw(window) == 0 : was_only_short();
}

EXTENSION(jint, queryDevice, jlong handle, jint wanted_inline, jintArray out) {
  struct ibv_context *context = pointer(handle);
  struct ibv_device_attr_ex extended;
  int error = ibv_query_device_ex(context, NULL, &extended);
  if (error) {
    return -error;
  }
  /* Nothing is tried on a device that is of no use. */
  struct ibv_pd *pd = NULL;
  if (has_connections(context->device) && !(pd = ibv_alloc_pd(context))) {
    return negated_errno();
  }
  const struct ibv_device_attr *device = &extended.orig_attr;
  jint fields[] = {device->max_cqe,
                   device->max_qp_wr,
                   context->num_comp_vectors,
                   device->max_qp_rd_atom,
                   device->max_qp_init_rd_atom,
                   device->phys_port_cnt,
                   (extended.odp_caps.general_caps & IBV_ODP_SUPPORT) != 0,
                   context->device->transport_type,
                   (jint)device->vendor_id,
                   device->max_sge,
                   device->max_sge_rd,
                   device->atomic_cap != IBV_ATOMIC_NONE,
                   (device->device_cap_flags & IBV_DEVICE_MEM_MGT_EXTENSIONS) != 0,
                   device->max_pd,
                   pd ? largest_inline(pd, wanted_inline) : 0,
                   pd && device->max_srq > 0 && makes_shared_queues(pd),
                   pd && makes_windows(pd)};
  if (pd) {
    ibv_dealloc_pd(pd);
  }
  (*env)->SetIntArrayRegion(env, out, 0, sizeof fields / sizeof *fields, fields);
  return 0;
}
