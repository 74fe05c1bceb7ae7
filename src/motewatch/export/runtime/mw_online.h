/* The online quarter-sphere: motewatch/numerics/online.py gives the reasons for each step. */

/* Start from the unit ball, as if it had been fitted to this many rows, unless already begun. */
static inline void mw_begin(mw_tally *tally, mw_axis *axes, size_t count, float radius2, float rows)
{
    if (tally->count > 0)
        return;
    tally->radius2 = radius2;
    tally->count = rows;
    while (count--)
        axes++->scale = 1;
}

static inline float mw_online_distance(const mw_axis *axes, size_t count, const float *row)
{
    float sum = 0;
    for (; count--; axes++) {
        float z = (*row++ - axes->centre) / axes->scale;
        sum += z * z;
    }
    return sum;
}

static inline void mw_follow(mw_tally *tally, mw_axis *axes, size_t count, const float *row,
                             float nu, float forgetting)
{
    float distance2 = mw_online_distance(axes, count, row);
    float reach2 = MW_FAR * mw_max(tally->radius2, (float)count + 3), rate, pull;
    int outside = distance2 > tally->radius2;
    tally->count += 1;
    rate = mw_max(1 / tally->count, forgetting);

    tally->astray = (int8_t)(outside && (tally->astray || distance2 > reach2));
    tally->strays += rate * ((float)tally->astray - tally->strays);
    tally->habit += rate * (tally->strays - tally->habit);
    if (tally->astray && tally->habit < MW_USUAL_HABIT)
        return;

    if (!tally->astray) {
        float step = mw_min(rate / (2 * nu), MW_LONGEST_STEP) * ((float)outside - nu);
        /* (2 + step) / (2 - step), less the 1 that would round a small step away */
        tally->radius2 += tally->radius2 * 2 * step / (2 - step);
        tally->radius2 = mw_max(tally->radius2, MW_LEAST_RADIUS2);
    }

    pull = distance2 > reach2 ? sqrtf(reach2 / distance2) : 1;
    for (; count--; axes++) {
        float z = pull * (*row++ - axes->centre) / axes->scale;
        axes->centre += rate * z * axes->scale;
        if (fabsf(z) > MW_AT_REST)
            axes->scale *= sqrtf(1 + rate * (z * z - 1));
    }
}
