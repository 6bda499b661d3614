/* The native methods of the shm provider, which works without them. ShmLibrary.java documents each. */
#include "../binding.h"
#include "../blanking.h"

#include <fcntl.h>
#include <jni.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
  (void)reserved;
  return bind_binder(vm);
}

JNIEXPORT jlong JNICALL Java_io_reactorrdma_verbs_shm_internal_file_ShmLibrary_address(
    JNIEnv *env, jclass type, jobject direct) {
  (void)type;
  return (jlong)(uintptr_t)(*env)->GetDirectBufferAddress(env, direct);
}

JNIEXPORT void JNICALL Java_io_reactorrdma_verbs_shm_internal_file_ShmLibrary_blank(
    JNIEnv *env, jclass type, jlong address, jint length) {
  (void)env;
  (void)type;
  blank_pages((void *)(uintptr_t)address, (size_t)length);
}

JNIEXPORT jint JNICALL Java_io_reactorrdma_verbs_shm_internal_file_ShmLibrary_openPipe(
    JNIEnv *env, jclass type, jbyteArray path, jboolean create) {
  (void)type;
  char *name = (char *)(*env)->GetByteArrayElements(env, path, NULL);
  if (name == NULL) return -1;
  int descriptor = -1;
  if (!create || mkfifo(name, S_IRUSR | S_IWUSR) == 0) {
    /* Opened for both, a pipe never waits for its other end, nor sees that end close. */
    descriptor = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW);
    if (create && descriptor < 0) unlink(name);
  }
  (*env)->ReleaseByteArrayElements(env, path, (jbyte *)name, JNI_ABORT);
  return descriptor;
}
