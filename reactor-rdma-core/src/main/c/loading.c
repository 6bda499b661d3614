/* What happens as the library is loaded. Each class loader that holds the jar loads its own copy. */
#include "binding.h"
#include "support.h"

/* IBV_FORK_UNNEEDED, which older headers lack. */
#define FORK_UNNEEDED 2

/*
 * On older kernels, fork() would move registered pages away from under the device. The guard against
 * that keeps the whole process from registering a part of a huge page, and before rdma-core 51 it
 * acts even where it is not needed. Only rdma-core 35 and later can tell.
 */
static void guard_against_fork(void) {
  int (*fork_status)(void) = dlsym(RTLD_DEFAULT, "ibv_is_fork_initialized");
  if (!fork_status || fork_status() != FORK_UNNEEDED) {
    /* This fails only if other code has used the verbs first, and then that code's choice holds. */
    (void)ibv_fork_init();
  }
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved UNUSED) {
  /* librdmacm never closes the devices that it opens. If it were unloaded with this library, each
   * redeploy would lose its descriptors and open new ones. */
  (void)dlopen("librdmacm.so.1", RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  guard_against_fork();
  return bind_binder(vm);
}

/*
 * DiSNI calls System.loadLibrary("disni"), which cannot find a file unpacked from a jar. But if the
 * process has a global symbol of this name, the JVM takes "disni" to be linked in already.
 */
JNIEXPORT jint JNICALL JNI_OnLoad_disni(JavaVM *vm UNUSED, void *reserved UNUSED) {
  return JNI_VERSION_1_8;
}

EXTENSION(jboolean, standInForLibdisni) {
  return dlopen(own_path(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL) != NULL;
}
