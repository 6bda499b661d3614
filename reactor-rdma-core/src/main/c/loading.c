/* What happens as the library is loaded. Each class loader that holds the jar loads its own copy. */
#include "linking.h"
#include "support.h"

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm UNUSED, void *reserved UNUSED) {
  /* librdmacm never closes the devices that it opens. If it were unloaded with this library, each
   * redeploy would lose its descriptors and open new ones. */
  (void)dlopen("librdmacm.so.1", RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  /* On older kernels, fork() would move registered pages away from under the device. This fails
   * only if other code in the process has used the verbs first, and then that code's choice holds. */
  (void)ibv_fork_init();
  return JNI_VERSION_1_8;
}

/*
 * DiSNI calls System.loadLibrary("disni"), which cannot find a file unpacked from a jar. But if the
 * process has a global symbol of this name, the JVM takes "disni" to be linked in already.
 */
JNIEXPORT jint JNICALL JNI_OnLoad_disni(JavaVM *vm UNUSED, void *reserved UNUSED) {
  return JNI_VERSION_1_8;
}

EXTENSION(jboolean, standInForLibdisni) {
  static const char marker = 0;
  Dl_info found;
  return dladdr(&marker, &found) && dlopen(found.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}
