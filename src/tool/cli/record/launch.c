/* Starts the command, and waits for it. */
#include "tool/cli/record/launch.h"

#include "tool/cli/command.h"
#include "tool/cli/record/deaths.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

bool launch_check(const char *program)
{
    g_autofree char *found = g_find_program_in_path(program);
    if (found)
        return true;
    if (!g_file_test(program, G_FILE_TEST_EXISTS))
        complain("cannot run %s: there is no such command.\nCheck its name, and PATH.", program);
    else if (!strchr(program, '/'))
        complain("cannot run %s: it is not on PATH.\nFor the file in this folder, write ./%s.", program, program);
    else
        complain("cannot run %s: it is not an executable file.\nName a program, or allow this one with chmod +x.",
                 program);
    return false;
}

char *launch_library_path(const char *relative)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "");
    return g_canonicalize_filename(relative, *folder == '/' ? folder : NULL);
}

static char **add_to_list(char **environment, const char *name, const char *item)
{
    const char *others = g_environ_getenv(environment, name);
    g_autofree char *list = others && *others ? g_strconcat(others, ":", item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, name, list, true);
}

char **launch_preload(char **environment, const char *relative, const char *what)
{
    g_autofree char *library = launch_library_path(relative);
    g_autofree char *folder = g_path_get_dirname(library);
    if (!g_file_test(library, G_FILE_TEST_IS_REGULAR)) {
        complain("%s is missing, so %s will not be recorded.\nInstall Lapse again.", library, what);
        return environment;
    }
    if (strchr(library, ':')) {
        complain("%s will not be recorded: the loader can't take the colon in %s.\nMove Lapse.", what, folder);
        return environment;
    }
    /* AddressSanitizer would refuse to start behind another library, though ours hide none of its functions. */
    environment = add_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    if (!strchr(library, ' '))
        return add_to_list(environment, "LD_PRELOAD", library);
    /* A space separates the items of LD_PRELOAD, but not those of LD_LIBRARY_PATH. */
    environment = add_to_list(environment, "LD_LIBRARY_PATH", folder);
    return add_to_list(environment, "LD_PRELOAD", strrchr(library, '/') + 1);
}

int launch_thread(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t all, original;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &original);
    int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    return error;
}

static bool has_died(pid_t child)
{
    siginfo_t death = { 0 };
    return waitid(P_PID, (id_t)child, &death, WEXITED | WNOHANG | WNOWAIT) < 0 || death.si_pid;
}

/* The terminal signals the whole group, so the command has those already. */
static int wait_for(pid_t child, const sigset_t *awaited, char *const *environment, struct run_folder *folder)
{
    const char *no_usage = g_environ_getenv((char **)environment, "LAPSE_NO_USAGE");
    bool takes_readings = !no_usage || !*no_usage || g_str_equal(no_usage, "0");
    struct death_watch *watch = death_watch_new(folder->path, child, takes_readings, folder->outcome);
    int pending = signalfd(-1, awaited, SFD_CLOEXEC);
    while (!has_died(child)) {
        if (pending >= 0)
            death_watch_wait(watch, pending);
        siginfo_t sent;
        if (sigwaitinfo(awaited, &sent) > 0 && sent.si_signo != SIGCHLD && sent.si_code != SI_KERNEL &&
            sent.si_pid != child)
            kill(child, sent.si_signo);
    }
    if (pending >= 0)
        close(pending);
    return death_watch_finish(watch);
}

int launch(const char *const *arguments, char *const *environment, struct run_folder *folder)
{
    static const int signals[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 };
    sigset_t awaited, original;
    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&awaited, signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &original);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int cause = posix_spawnp(&child, arguments[0], NULL, &attributes, (char *const *)arguments, environment);
    posix_spawnattr_destroy(&attributes);
    if (cause)
        complain("cannot run %s: %s.\nIf it is a script, check the #! on its first line.", arguments[0],
                 g_strerror(cause));
    int status = cause ? -1 : wait_for(child, &awaited, environment, folder);

    /* What was meant for the command must not stop the packing. A later signal may, and leaves the folder whole. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){ 0 }) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &original, NULL);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    return status;
}
