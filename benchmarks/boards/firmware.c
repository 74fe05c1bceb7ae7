/* Feeds readings to an export on an emulated board. Without JUDGE, it is the empty firmware. */
#include HEADER

static STATE state;
static struct {
    VALUE elapsed;
    VALUE values[CHANNELS];
} reading;

static int judge(void)
{
#ifdef JUDGE
    return JUDGE(&state, (float)reading.elapsed, reading.values);
#else
    return *(volatile char *)&state;
#endif
}

#ifdef __AVR__ /* atmega.c listens at three spare registers */
#include <avr/io.h>

int main(void)
{
    for (;;) {
        size_t i;
        for (i = 0; i < sizeof reading; i++)
            ((uint8_t *)&reading)[i] = GPIOR0;
        GPIOR1 = 0;
        GPIOR2 = (uint8_t)judge();
    }
}

#else /* a Cortex-M, with files by semihosting */
#define STACK_TOP 0x20100000u
#define STACK_WORDS 0x10000
#define PAINT 0xA5C3A5C3u
enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 0x18, FINISHED = 0x20026 };

static uintptr_t host(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static uintptr_t ask(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c)
{
    uintptr_t block[3] = {a, b, c};
    return host(operation, (uintptr_t)block);
}

void reset(void)
{
    uintptr_t in = ask(OPEN, (uintptr_t) "readings", 1, 8), out = ask(OPEN, (uintptr_t) "flags", 5, 5);
    volatile uint32_t *bottom = (uint32_t *)STACK_TOP - STACK_WORDS, *word, *top;
    int32_t result;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (word = bottom; word < top; word++)
        *word = PAINT;
    while (ask(READ, in, (uintptr_t)&reading, sizeof reading) == 0) {
        result = judge();
        ask(WRITE, out, (uintptr_t)&result, sizeof result);
    }
    for (word = bottom; *word == PAINT; word++)
        continue;
    result = 4 * (top - word) + (int32_t)(sizeof state + sizeof reading.values);
    ask(WRITE, out, (uintptr_t)&result, sizeof result);
    host(EXIT, FINISHED);
}

__attribute__((section(".vectors"))) const struct {
    uintptr_t stack;
    void (*reset)(void);
} vectors = {STACK_TOP, reset};
#endif
