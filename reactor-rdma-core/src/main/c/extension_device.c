/* Devices and their queues. Native.java documents each call. */
#include "support.h"

#include <fcntl.h>
#include <unistd.h>

EXTENSION(jint, deviceCount) {
  int count = 0;
  struct ibv_device **devices = ibv_get_device_list(&count);
  if (!devices) {
    return 0;
  }
  ibv_free_device_list(devices);
  return count;
}

EXTENSION(jint, queryDevice, jlong handle, jintArray out) {
  struct ibv_context *context = pointer(handle);
  struct ibv_device_attr_ex extended;
  int error = ibv_query_device_ex(context, NULL, &extended);
  if (error) {
    return -error;
  }
  const struct ibv_device_attr *device = &extended.orig_attr;
  jint fields[] = {device->max_cqe,
                   device->max_qp_wr,
                   context->num_comp_vectors,
                   device->max_qp_rd_atom,
                   device->max_qp_init_rd_atom,
                   device->phys_port_cnt,
                   (extended.odp_caps.general_caps & IBV_ODP_SUPPORT) != 0};
  (*env)->SetIntArrayRegion(env, out, 0, sizeof fields / sizeof *fields, fields);
  return 0;
}

EXTENSION(jint, resizeQueue, jlong cq, jint entries) { return -ibv_resize_cq(pointer(cq), entries); }

EXTENSION(jint, completionDescriptor, jlong channel) {
  return non_blocking(((struct ibv_comp_channel *)pointer(channel))->fd);
}

EXTENSION(jboolean, takeCompletionEvent, jlong channel) {
  struct ibv_cq *cq;
  void *context;
  if (ibv_get_cq_event(pointer(channel), &cq, &context) != 0) {
    return JNI_FALSE;
  }
  ibv_ack_cq_events(cq, 1);
  return JNI_TRUE;
}

EXTENSION(jlong, createSharedQueue, jlong pd, jint depth) {
  struct ibv_srq_init_attr attributes = {.attr = {.max_wr = depth, .max_sge = 1}};
  return handle_or_errno(ibv_create_srq(pointer(pd), &attributes));
}

EXTENSION(jint, destroySharedQueue, jlong srq) { return -ibv_destroy_srq(pointer(srq)); }

/* The descriptors stay open, on /dev/null, since librdmacm will close them one day. */
EXTENSION(jint, abandonDevice, jlong context) {
  const struct ibv_context *device = pointer(context);
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing < 0) {
    return negated_errno();
  }
  int failed = dup3(nothing, device->async_fd, O_CLOEXEC) < 0 ||
               dup3(nothing, device->cmd_fd, O_CLOEXEC) < 0;
  int error = failed ? negated_errno() : 0;
  close(nothing);
  return error;
}
