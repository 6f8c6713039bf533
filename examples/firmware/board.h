/* The few parts of the board that the firmware uses. Only port.c knows of both these and Lapse. */
#ifndef FIRMWARE_BOARD_H
#define FIRMWARE_BOARD_H

#include <stddef.h>
#include <stdint.h>

enum { BOARD_CLOCK_HZ = 25000000, BOARD_CYCLE_BITS = 24 };

/* SysTick, counting up. It wraps every 0.67 s. */
uint32_t board_cycles(void);

void board_serial_write(const void *bytes, size_t count);

/* Calls `handler` from an interrupt, `hertz` times a second, until it is stopped. */
void board_timer_start(uint32_t hertz, void (*handler)(void));
void board_timer_stop(void);

/* 0 in the main loop, and otherwise the number of the exception being handled. */
uint32_t board_exception(void);

/* Returns what to restore. */
uint32_t board_mask_interrupts(void);
void board_restore_interrupts(uint32_t mask);

/* Returns once an interrupt is pending, masked or not. */
void board_sleep(void);

/* In port.c. Returns 0, or what lapse_port_start() did. */
int start_recording(void);

#endif
