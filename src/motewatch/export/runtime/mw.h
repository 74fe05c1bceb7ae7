/* The motewatch runtime: its types here, and its functions in the other mw_*.h files. They keep no
   state, and are static so that the compiler can fit them to each model's sizes and leave out what
   it does not use. A parameter named `table` or `profile` points into flash. */
#ifndef MW_H
#define MW_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "mw_records.h"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "motewatch needs NaN and infinity: compile it without -ffast-math or -Ofast"
#endif

/* An AVR copies constants to RAM unless they are marked, and reads marked ones differently. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define MW_FLASH PROGMEM
#define MW_APART __attribute__((noinline, noclone, unused)) /* its own frame: shorter code */
#define mw_read(from) pgm_read_float(from)
#define mw_min fminf
#define mw_max fmaxf
#else
#define MW_FLASH
#define MW_APART inline
#define mw_read(from) (*(from))
static inline float mw_min(float a, float b) { return b < a ? b : a; }
static inline float mw_max(float a, float b) { return b > a ? b : a; }
#endif

/* What is said of a channel's last reading, and what is remembered for the next. */
typedef struct {
    float score; /* above 1 is outside the sphere; NaN if not judged */
    int8_t flag; /* MW_PASS, MW_NOT_EVALUATED, MW_SUSPECT, MW_FAIL or MW_MISSING */
    int8_t kind; /* MW_HEALTHY, MW_SPIKE, MW_STUCK, MW_NOISE, MW_OFFSET, MW_DRIFT or MW_UNUSUAL */
    mw_memory memory;
} mw_channel;

/* What is remembered of a node's channels together, besides their averages. */
typedef struct {
    float passed, short_weight, long_weight, strangeness;
    int8_t alarmed;
} mw_joint;

/* A ball that follows a stream: one axis for each column, and a tally. */
typedef struct {
    float centre, scale;
} mw_axis;

typedef struct {
    float radius2, count, strays, habit;
    int8_t astray;
} mw_tally;

#endif
