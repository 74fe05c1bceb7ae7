/* Runs firmware.c on simavr's ATmega328P, with readings from standard input. Prints the flag and
   the cycles of each, and then the bytes of RAM: all static data, and the deepest stack. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sim_avr.h>
#include <sim_elf.h>
#include <sim_io.h>

enum { GPIOR0 = 0x3E, GPIOR1 = 0x4A, GPIOR2 = 0x4B, RAM_START = 0x100, PAINT = 0xA5 };

static avr_cycle_count_t began;
static int heap_start;

static uint8_t give_byte(avr_t *avr, avr_io_addr_t address, void *unused)
{
    int byte = getchar(), lowest = heap_start;
    if (byte != EOF)
        return byte;
    while (avr->data[lowest] == PAINT)
        lowest++;
    printf("%d\n", heap_start - RAM_START + avr->ramend + 1 - lowest);
    exit(0);
}

static void begin(avr_t *avr, avr_io_addr_t address, uint8_t value, void *unused)
{
    began = avr->cycle;
}

static void end(avr_t *avr, avr_io_addr_t address, uint8_t flag, void *unused)
{
    printf("%d %llu\n", flag, (unsigned long long)(avr->cycle - began));
}

static void log_errors(avr_t *avr, const int level, const char *format, va_list arguments)
{
    if (level == LOG_ERROR)
        vfprintf(stderr, format, arguments);
}

int main(int argc, char **argv)
{
    static elf_firmware_t firmware;
    int state;
    avr_global_logger_set(log_errors);
    avr_t *avr = avr_make_mcu_by_name("atmega328p");
    if (argc != 2 || elf_read_firmware(argv[1], &firmware))
        return 2;
    avr_init(avr);
    avr_load_firmware(avr, &firmware);
    heap_start = RAM_START + firmware.datasize + firmware.bsssize;
    memset(avr->data + heap_start, PAINT, avr->ramend + 1 - heap_start);
    avr_register_io_read(avr, GPIOR0, give_byte, NULL);
    avr_register_io_write(avr, GPIOR1, begin, NULL);
    avr_register_io_write(avr, GPIOR2, end, NULL);
    do
        state = avr_run(avr);
    while (state != cpu_Done && state != cpu_Crashed);
    return 1;
}
