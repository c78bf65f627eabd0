/*
 * Preloaded into a daemon after AddressSanitizer. Each time that /tmp/heap/wanted.PID appears, it has the
 * sanitizer print every live allocation with its stack, and then removes the file.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void *serve(void *symbol)
{
    void (*print_profile)(size_t percent, size_t stacks) = (void (*)(size_t, size_t))symbol;
    /* slurmctld's helper process loads this too. */
    char request[64];
    snprintf(request, sizeof request, "/tmp/heap/wanted.%d", getpid());
    for (;;) {
        if (access(request, F_OK) == 0) {
            print_profile(100, 1000000);
            unlink(request);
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
