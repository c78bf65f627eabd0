/*
 * Preloaded into a daemon after AddressSanitizer. Each time that /tmp/heap/wanted appears, it has the
 * sanitizer print every live allocation with its stack, and then removes the file.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#define REQUEST "/tmp/heap/wanted"

static void *serve(void *symbol)
{
    void (*print_profile)(size_t percent, size_t stacks) = (void (*)(size_t, size_t))symbol;
    for (;;) {
        if (access(REQUEST, F_OK) == 0) {
            print_profile(100, 1000000);
            unlink(REQUEST);
        }
        usleep(50000);
    }
}

__attribute__((constructor)) static void start(void)
{
    /* The daemon's own threads must get its signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    pthread_create(&thread, NULL, serve, dlsym(RTLD_DEFAULT, "__sanitizer_print_memory_profile"));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
