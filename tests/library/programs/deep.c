/* Records a stack so deep that reading it takes large steps of memory. */
#include <lapse/lapse.h>

int main(void)
{
    for (int i = 0; i < 300000; i++)
        lapse_push(LAPSE_GLOBAL, "deep");
    return 0;
}
