/* The native methods of the shm provider, which works without them. ShmLibrary.java documents each. */
#include "../binding.h"
#include "../blanking.h"

#include <jni.h>
#include <stdint.h>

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
