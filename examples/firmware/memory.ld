/* The board has more memory than this. 64 KiB of RAM is what a small microcontroller has. */
MEMORY {
    flash (rx) : ORIGIN = 0x00000000, LENGTH = 128K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 64K
}

ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
    .ARM.exidx : { *(.ARM.exidx*) } > flash
    .data : { data_start = .; *(.data*) data_end = .; } > ram AT > flash
    .bss : { bss_start = .; *(.bss*) *(COMMON) bss_end = .; } > ram
    data_image = LOADADDR(.data);
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
