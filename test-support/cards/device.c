/*
 * A test-only library that makes Soft-RoCE behave as a family of card. Load it with LD_PRELOAD. The
 * file "profile" in the folder CARD_FOLDER names the family, and is read whenever the devices are
 * listed. This part has what a device says of itself.
 */
#include "shim.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMPLETION_VECTORS 8

const struct profile *card;
int small_mtu;

static int (*real_query)(struct ibv_context *, const struct ibv_query_device_ex_input *,
                         struct ibv_device_attr_ex *, size_t);

void *real_function(const char *name) {
  return dlvsym(dlopen("libibverbs.so.1", RTLD_NOW), name, "IBVERBS_1.1");
}

static const char *path_of(const char *name, char path[static 512]) {
  const char *folder = getenv("CARD_FOLDER");
  snprintf(path, 512, "%s/%s", folder ? folder : "/nonexistent", name);
  return path;
}

int is_flagged(const char *name) { return access(path_of(name, (char[512]){0}), F_OK) == 0; }

void trace(const char *format, ...) {
  FILE *file = fopen(path_of("trace", (char[512]){0}), "ae");
  if (file) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fclose(file);
  }
}

static void read_profile(void) {
  char name[64] = "";
  FILE *file = fopen(path_of("profile", (char[512]){0}), "re");
  if (file) {
    if (fscanf(file, "%63s", name) != 1) {
      name[0] = 0;
    }
    fclose(file);
  }
  const struct profile *found = NULL;
  for (size_t i = 0; i < sizeof profiles / sizeof *profiles; i++) {
    found = strcmp(name, profiles[i].name) == 0 ? &profiles[i] : found;
  }
  if (name[0] && !found) {
    fprintf(stderr, "There is no card profile named %s\n", name);
    abort();
  }
  card = found;
  small_mtu = is_flagged("small-mtu");
}

#undef ibv_get_device_list
struct ibv_device **ibv_get_device_list(int *count) {
  read_profile();
  struct ibv_device **devices = REAL(ibv_get_device_list)(count);
  for (struct ibv_device **each = devices; each && *each; each++) {
    (*each)->transport_type = card ? card->transport : IBV_TRANSPORT_IB;
  }
  return devices;
}

/* Other profiles keep the name, by which a device is found in /sys. */
const char *ibv_get_device_name(struct ibv_device *device) {
  return card && card->transport == IBV_TRANSPORT_UNSPECIFIED ? "efa_0" : device->name;
}

static int query(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
                 struct ibv_device_attr_ex *extended, size_t size) {
  int error = real_query(context, input, extended, size);
  if (error || !card) {
    return error;
  }
  struct ibv_device_attr *device = &extended->orig_attr;
  device->vendor_id = card->vendor;
  device->max_sge = card->buffers;
  device->max_sge_rd = card->read_buffers;
  device->atomic_cap = has(ATOMICS) ? device->atomic_cap : IBV_ATOMIC_NONE;
  device->max_srq = has(SHARED_QUEUES) ? device->max_srq : 0;
  device->max_pd = does(FEW_DOMAINS) ? FEW : device->max_pd;
  /* max_mw stays: bnxt_re's kernel driver, for one, reports windows that its library cannot make. */
  if (size > sizeof *device) {
    extended->odp_caps.general_caps = has(ON_DEMAND) ? IBV_ODP_SUPPORT : 0;
  }
  return 0;
}

/* A device is faulty for as long as a file of its name exists. */
struct ibv_context *ibv_open_device(struct ibv_device *device) {
  trace("opening %s", device->name);
  if (is_flagged(device->name)) {
    return refuse(EIO);
  }
  struct ibv_context *context = REAL(ibv_open_device)(device);
  if (context) {
    real_query = verbs_get_ctx(context)->query_device_ex;
    verbs_get_ctx(context)->query_device_ex = query;
    context->num_comp_vectors = card ? COMPLETION_VECTORS : context->num_comp_vectors;
    wrap_data_path(context);
  }
  return context;
}

int ibv_query_ece(struct ibv_qp *qp, struct ibv_ece *ece) {
  (void)qp;
  *ece = (struct ibv_ece){.vendor_id = 0x15b3, .options = 5};
  return does(VENDOR_OPTIONS) ? 0 : EOPNOTSUPP;
}

int ibv_set_ece(struct ibv_qp *qp, struct ibv_ece *ece) {
  trace("options %u in state %d", ece->options, qp->state);
  return does(VENDOR_OPTIONS) ? 0 : EOPNOTSUPP;
}
