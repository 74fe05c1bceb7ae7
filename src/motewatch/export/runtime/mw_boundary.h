/* What most boundaries are made of. */

/* The table holds a shift and a factor for each column. Returns 0 if a value is missing. */
static inline int mw_scale(const float *table, size_t count, float *row)
{
    for (; count--; row++, table += 2) {
        if (!isfinite(*row))
            return 0;
        *row = mw_limited((*row - mw_read(table)) * mw_read(table + 1), MW_LARGEST);
    }
    return 1;
}

static inline float mw_squared_distance(const float *table, size_t count, const float *row)
{
    float sum = 0;
    while (count--) {
        float step = *row++ - mw_read(table++);
        sum += step * step;
    }
    return sum;
}

static MW_APART float mw_dot(const float *table, size_t count, const float *row)
{
    float sum = 0;
    while (count--)
        sum += *row++ * mw_read(table++);
    return sum;
}

/* The table holds, for each output, its weights and then its bias. */
static inline void mw_linear(const float *table, size_t inputs, size_t outputs, const float *row,
                             float *out)
{
    for (; outputs--; table += inputs + 1)
        *out++ = mw_dot(table, inputs, row) + mw_read(table + inputs);
}

/* 2 to the power of -exponent / MW_DECAY_STEPS, for an exponent of 0 or more, within 5e-7 of
   itself: a table and a parabola, which cost a chip with no FPU far less than expf. */
static inline float mw_decay(float exponent)
{
    static const float decays[MW_DECAY_STEPS] MW_FLASH = MW_DECAYS;
    union {
        float number;
        uint32_t bits;
    } power;
    uint16_t steps;
    if (!(exponent < 120 * MW_DECAY_STEPS))
        return 0;
    power.number = exponent + 8388608.0f; /* at 2^23, the last bits are the nearest integer */
    steps = (uint16_t)power.bits;
    exponent -= power.number - 8388608.0f;
    power.number = mw_read(decays + steps % MW_DECAY_STEPS);
    power.bits -= (uint32_t)(uint16_t)(steps / MW_DECAY_STEPS << 7) << 16; /* halvings */
    return ((MW_DECAY_2 * exponent + MW_DECAY_1) * exponent + MW_DECAY_0) * power.number;
}
