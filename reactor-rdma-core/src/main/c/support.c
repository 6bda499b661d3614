/* Loading the library, and its small helpers. */
#include "support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

/*
 * DiSNI calls System.loadLibrary("disni"), which cannot find a file unpacked from a jar. But if the
 * process has a global symbol of this name, the JVM takes "disni" to be linked in already.
 */
JNIEXPORT jint JNICALL JNI_OnLoad_disni(JavaVM *vm UNUSED, void *reserved UNUSED) {
  return JNI_VERSION_1_8;
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm UNUSED, void *reserved UNUSED) {
  static const char marker = 0;
  Dl_info self;
  if (!dladdr(&marker, &self) || !dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)) {
    return JNI_ERR;
  }
  /* On older kernels, fork() would move registered pages away from under the device. This fails
   * only if other code in the process has used the verbs first, and then that code's choice holds. */
  (void)ibv_fork_init();
  return JNI_VERSION_1_8;
}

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
