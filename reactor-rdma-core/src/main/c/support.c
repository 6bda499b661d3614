/* The small helpers that support.h declares. */
#include "support.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

void throw_if(JNIEnv *env, int error, const char *call) {
  if (error == 0) {
    return;
  }
  char text[128];
  char message[256];
  snprintf(message, sizeof message, "%s failed: %s", call,
           strerror_r(error < 0 ? -error : error, text, sizeof text));
  jclass type = (*env)->FindClass(env, "java/io/IOException");
  if (type) {
    (*env)->ThrowNew(env, type, message);
  }
}

jlong handle_or_throw(JNIEnv *env, const void *address, const char *call) {
  throw_if(env, address ? 0 : negated_errno(), call);
  return address ? handle_of(address) : -1;
}

int await_readable(int descriptor, int timeout_ms) {
  struct pollfd watch = {.fd = descriptor, .events = POLLIN};
  int ready;
  do {
    ready = poll(&watch, 1, timeout_ms);
  } while (ready < 0 && errno == EINTR);
  return ready > 0 && (watch.revents & POLLIN);
}

int take_completion_event(struct ibv_comp_channel *channel) {
  struct ibv_cq *cq;
  void *context;
  if (ibv_get_cq_event(channel, &cq, &context) != 0) {
    return 0;
  }
  ibv_ack_cq_events(cq, 1);
  return 1;
}

int non_blocking(int descriptor) {
  int flags = fcntl(descriptor, F_GETFL);
  if (flags < 0 || fcntl(descriptor, F_SETFL, flags | O_NONBLOCK) < 0) {
    return negated_errno();
  }
  return descriptor;
}

EXTENSION(jstring, errorText, jint error) {
  char text[128];
  return (*env)->NewStringUTF(env, strerror_r(error, text, sizeof text));
}
