/* What the parts of the native library share. Java holds every handle as a pointer in a long. */
#ifndef REACTOR_RDMA_SUPPORT_H
#define REACTOR_RDMA_SUPPORT_H

#include <errno.h>
#include <jni.h>
#include <rdma/rdma_cma.h>
#include <stdint.h>
#include <string.h>

/* The function serves. The macro of this name would need rdma-core 28, for flags that we never set. */
#undef ibv_reg_mr

#define UNUSED __attribute__((unused))

/* Defines a method of com.ibm.disni.verbs.impl.NativeDispatcher, named without its underscore. */
#define DISNI(type, name, ...)                                                                     \
  JNIEXPORT type JNICALL Java_com_ibm_disni_verbs_impl_NativeDispatcher__1##name(                  \
      JNIEnv *env UNUSED, jobject self UNUSED, ##__VA_ARGS__)

/* Defines a method of io.reactorrdma.verbs.disni.internal.Native. These fail by returning -errno. */
#define EXTENSION(type, name, ...)                                                                 \
  JNIEXPORT type JNICALL Java_io_reactorrdma_verbs_disni_internal_Native_##name(                   \
      JNIEnv *env UNUSED, jclass self UNUSED, ##__VA_ARGS__)

static inline void *pointer(jlong handle) { return (void *)(uintptr_t)handle; }

static inline jlong handle_of(const void *address) { return (jlong)(uintptr_t)address; }

static inline int negated_errno(void) { return errno > 0 ? -errno : -EIO; }

/* For calls that return -1 and set errno. */
static inline jint status_of(int result) { return result == 0 ? 0 : negated_errno(); }

/* For calls that return NULL and set errno. */
static inline jlong handle_or_errno(const void *address) {
  return address ? handle_of(address) : negated_errno();
}

/* Whether it has reliable connected queue pairs. */
static inline int has_connections(const struct ibv_device *device) {
  return device->transport_type == IBV_TRANSPORT_IB || device->transport_type == IBV_TRANSPORT_IWARP;
}

/* After ibv_create_qp, which writes back what it has granted. */
static inline int granted_inline(const struct ibv_qp_init_attr *created, int asked) {
  return created->cap.max_inline_data < (uint32_t)asked ? (int)created->cap.max_inline_data : asked;
}

/* Tells the connection manager which vendor options (ECE) the queue pair has, to offer the peer. */
void offer_vendor_options(struct rdma_cm_id *id, struct ibv_qp *qp);

/* Gives a queue pair, before it is ready to receive, the vendor options that the peer has sent. */
void apply_vendor_options(struct rdma_cm_id *id, struct ibv_qp *qp);

/* If error is not 0, throws an IOException that names the call and the error. */
void throw_if(JNIEnv *env, int error, const char *call);

/* Returns the handle, or throws as throw_if does, with errno, if address is NULL. */
jlong handle_or_throw(JNIEnv *env, const void *address, const char *call);

/* Waits until the descriptor is readable, and returns whether it is. Negative means no limit. */
int await_readable(int descriptor, int timeout_ms);

/*
 * Takes an event from a completion channel, and returns whether there was one. It acknowledges the
 * event at once: a miscount in Java would hang ibv_destroy_cq.
 */
int take_completion_event(struct ibv_comp_channel *channel);

/* Returns the descriptor, made non-blocking, or -errno. */
int non_blocking(int descriptor);

#endif
