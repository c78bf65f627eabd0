/* activate ENV PROGRAM [ARG]...: does what a task does for --rocs-env, outside Slurm, for the benchmark. */
#include "env/activate.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error error = {.arena = &arena, .text = "usage: activate ENV PROGRAM [ARG]..."};
    struct vars vars = vars_from(&arena, (const char *const *)environ);
    struct conda_tools tools = conda_tools_find(&vars, NULL, &(struct strings){0});
    struct python_env env;
    if (argc < 3 || env_locate(&vars, &tools, "/", argv[1], &env, &error) < 0 ||
        env_activate(&vars, &env, tools.base, &(struct strings){0}, &error) < 0) {
        (void)fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    execve(argv[2], argv + 2, (char *const *)vars_array(&vars));
    perror(argv[2]);
    return EXIT_FAILURE;
}
