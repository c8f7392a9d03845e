/* A threaded program that becomes a JVM late in life: `embedder LIBJVM [OPTION...]`.
 *
 * It answers like a puppet, waits for one line, and only then loads the JVM and runs Puppet. */

#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { IDLE_THREADS = 8, MAX_OPTIONS = 16 };

typedef jint (*CreateJavaVm)(JavaVM **, void **, void *);

static void *idle(void *unused) {
  pause();
  return unused;
}

static int wait_for_line(void) {
  char byte = 0;
  while (read(STDIN_FILENO, &byte, 1) == 1) {
    if (byte == '\n') {
      return 1;
    }
  }
  return 0;
}

int main(int argc, char **argv) {
  for (int i = 0; i < IDLE_THREADS; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
  }
  puts("puppet ready");
  fflush(stdout);
  if (!wait_for_line() || argc < 2 || argc - 2 > MAX_OPTIONS) {
    return 1;
  }

  JavaVMOption options[MAX_OPTIONS] = {{0}};
  for (int i = 2; i < argc; i++) {
    options[i - 2].optionString = argv[i];
  }
  JavaVMInitArgs arguments = {JNI_VERSION_1_8, argc - 2, options, JNI_FALSE};
  CreateJavaVm create = (CreateJavaVm)dlsym(dlopen(argv[1], RTLD_NOW), "JNI_CreateJavaVM");
  JavaVM *vm = NULL;
  JNIEnv *env = NULL;
  if (create == NULL || create(&vm, (void **)&env, &arguments) != JNI_OK) {
    return 1;
  }
  jclass puppet = (*env)->FindClass(env, "Puppet");
  jmethodID entry = (*env)->GetStaticMethodID(env, puppet, "main", "([Ljava/lang/String;)V");
  (*env)->CallStaticVoidMethod(env, puppet, entry, NULL);
  return (*vm)->DestroyJavaVM(vm);
}
