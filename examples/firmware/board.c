/* Start-up code and drivers. When main() returns the board resets, which ends QEMU under -no-reboot. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define INTERRUPT_ENABLE REGISTER(0xE000E100)
#define RESET_CONTROL REGISTER(0xE000ED0C)
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_RELOAD REGISTER(0x40000008)
#define TIMER_ACKNOWLEDGE REGISTER(0x4000000C)
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)

enum {
    CYCLE_MASK = (1 << BOARD_CYCLE_BITS) - 1,
    SYSTICK_ON_PROCESSOR_CLOCK = 5,
    REQUEST_RESET = 0x05FA0004,
    TIMER_ON_WITH_INTERRUPT = 9,
    TIMER_INTERRUPT = 8,
    FIRST_INTERRUPT_VECTOR = 16,
    UART_TRANSMIT = 1,
    UART_FULL = 1,
    UART_BAUD = 921600,
};

/* From memory.ld. */
extern char data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);

static void (*timer_handler)(void);

uint32_t board_cycles(void)
{
    return CYCLE_MASK - SYSTICK_VALUE;
}

void board_serial_write(const void *bytes, size_t count)
{
    for (const uint8_t *next = bytes; count--; next++) {
        while (UART_STATE & UART_FULL)
            continue;
        UART_DATA = *next;
    }
}

void board_timer_start(uint32_t hertz, void (*handler)(void))
{
    timer_handler = handler;
    TIMER_RELOAD = BOARD_CLOCK_HZ / hertz - 1;
    TIMER_CONTROL = TIMER_ON_WITH_INTERRUPT;
    INTERRUPT_ENABLE = 1 << TIMER_INTERRUPT;
}

void board_timer_stop(void)
{
    TIMER_CONTROL = 0;
}

uint32_t board_exception(void)
{
    uint32_t number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return number;
}

uint32_t board_mask_interrupts(void)
{
    uint32_t mask;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(mask) : : "memory");
    return mask;
}

void board_restore_interrupts(uint32_t mask)
{
    __asm__ volatile("msr primask, %0" : : "r"(mask) : "memory");
}

void board_sleep(void)
{
    __asm__ volatile("wfi" : : : "memory");
}

static void on_timer(void)
{
    TIMER_ACKNOWLEDGE = 1;
    timer_handler();
}

void reset(void)
{
    __builtin_memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    __builtin_memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    SYSTICK_RELOAD = CYCLE_MASK;
    SYSTICK_CONTROL = SYSTICK_ON_PROCESSOR_CLOCK;
    UART_DIVIDER = BOARD_CLOCK_HZ / UART_BAUD;
    UART_CONTROL = UART_TRANSMIT;
    main();
    RESET_CONTROL = REQUEST_RESET;
    for (;;)
        board_sleep();
}

__attribute__((section(".vectors"), used)) static const uintptr_t vectors[] = {
    (uintptr_t)stack_top,
    (uintptr_t)reset,
    [FIRST_INTERRUPT_VECTOR + TIMER_INTERRUPT] = (uintptr_t)on_timer,
};
