/* Devices and their queues. Native.java documents each call. */
#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

EXTENSION(jstring, deviceNames, jboolean connected) {
  char names[4096] = "";
  size_t length = 0;
  struct ibv_device **devices = ibv_get_device_list(NULL);
  for (struct ibv_device **each = devices; each && *each; each++) {
    enum ibv_transport_type type = (*each)->transport_type;
    if ((type == IBV_TRANSPORT_IB || type == IBV_TRANSPORT_IWARP) == connected &&
        length + IBV_SYSFS_NAME_MAX + 2 < sizeof names) {
      length += sprintf(names + length, "%s%s", length ? ", " : "", ibv_get_device_name(*each));
    }
  }
  if (devices) {
    ibv_free_device_list(devices);
  }
  return (*env)->NewStringUTF(env, names);
}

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

EXTENSION(jlong, descriptorsOf, jlong handle) {
  const struct ibv_context *context = pointer(handle);
  return (jlong)((uint64_t)context->cmd_fd << 32 | (uint32_t)context->async_fd);
}

static int are_of_one_device(int first, int second) {
  struct statx one;
  struct statx other;
  return statx(first, "", AT_EMPTY_PATH, STATX_INO, &one) == 0 &&
         statx(second, "", AT_EMPTY_PATH, STATX_INO, &other) == 0 && one.stx_ino == other.stx_ino &&
         one.stx_rdev_major == other.stx_rdev_major && one.stx_rdev_minor == other.stx_rdev_minor;
}

/* The descriptors stay open, on /dev/null, since librdmacm will close them one day. */
EXTENSION(jint, abandonDevice, jlong own, jlong shared_descriptors) {
  int commands = (int)(shared_descriptors >> 32);
  int events = (int)shared_descriptors;
  /* Otherwise librdmacm has closed them, and the numbers may be another file's by now. */
  if (!are_of_one_device(commands, ((struct ibv_context *)pointer(own))->cmd_fd)) {
    return 0;
  }
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing < 0) {
    return negated_errno();
  }
  int failed = dup3(nothing, events, O_CLOEXEC) < 0 || dup3(nothing, commands, O_CLOEXEC) < 0;
  int error = failed ? negated_errno() : 0;
  close(nothing);
  return error;
}
