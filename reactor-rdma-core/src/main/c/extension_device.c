/* Devices, memory and completion channels. Native.java documents each call. */
#include "support.h"

#include <sys/mman.h>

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
  struct ibv_device_attr device;
  int error = ibv_query_device(context, &device);
  if (error) {
    return -error;
  }
  jint fields[] = {device.max_cqe, device.max_qp_wr, context->num_comp_vectors,
                   device.max_qp_rd_atom, device.max_qp_init_rd_atom};
  (*env)->SetIntArrayRegion(env, out, 0, sizeof fields / sizeof *fields, fields);
  return 0;
}

/* Whole pages of their own, so that keeping them from a child process hides nothing else. */
EXTENSION(jlong, mapMemory, jint length) {
  void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    return negated_errno();
  }
  (void)madvise(memory, length, MADV_DONTFORK);
  return handle_of(memory);
}

EXTENSION(void, unmapMemory, jlong address, jint length) { munmap(pointer(address), length); }

EXTENSION(jobject, wrapMemory, jlong address, jint length) {
  return (*env)->NewDirectByteBuffer(env, pointer(address), length);
}

EXTENSION(jlong, registerMemory, jlong pd, jlong address, jint length, jint access,
          jintArray keys_out) {
  struct ibv_mr *mr = ibv_reg_mr(pointer(pd), pointer(address), length, access);
  if (!mr) {
    return negated_errno();
  }
  jint keys[] = {(jint)mr->lkey, (jint)mr->rkey, (jint)mr->handle};
  (*env)->SetIntArrayRegion(env, keys_out, 0, sizeof keys / sizeof *keys, keys);
  return handle_of(mr);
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
