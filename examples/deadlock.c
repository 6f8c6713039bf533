/* Two tellers move money between two accounts, in opposite directions, and soon each holds the lock that the other
 * wants. The program never ends. To see why:
 *
 *     lapse record -- timeout 1 deadlock
 *     lapse report --view stacks */
#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <pthread.h>
#include <unistd.h>

struct account {
    pthread_mutex_t mutex;
    lapse_lock lock;
    long balance;
};

static struct account checking = { .mutex = PTHREAD_MUTEX_INITIALIZER };
static struct account savings = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static void lock(struct account *account)
{
    lapse_lock_acquire_start(account->lock);
    pthread_mutex_lock(&account->mutex);
    lapse_lock_acquire_success(account->lock);
}

static void unlock(struct account *account)
{
    lapse_lock_releasing(account->lock);
    pthread_mutex_unlock(&account->mutex);
}

static void transfer(struct account *from, struct account *to, long amount)
{
    LAPSE_SCOPE_WITH("transfer", LAPSE_FIELD("amount", amount));
    lock(from);
    usleep(1000); /* as for a check of the sender's credit */
    lock(to);
    from->balance -= amount;
    to->balance += amount;
    unlock(to);
    unlock(from);
}

static void *pay_interest(void *name)
{
    lapse_thread_name(name);
    usleep(20000);
    TRACE_FUNCTION();
    for (;;)
        transfer(&savings, &checking, 3);
    return NULL;
}

int main(void)
{
    checking.lock = lapse_lock_create(LAPSE_GLOBAL, "checking");
    savings.lock = lapse_lock_create(LAPSE_GLOBAL, "savings");
    pthread_t thread;
    if (pthread_create(&thread, NULL, pay_interest, "interest") != 0)
        return 1;
    TRACE_SCOPE("serve_customers");
    for (;;)
        transfer(&checking, &savings, 100);
}
