/* One reading of one channel: its evidence, its score and its kind.
   This follows motewatch/detect/evidence/, without the neighbours;
   the reasons are given there. Two things differ, so that floats are enough. Values and levels
   are less the channel's centre. And the memory's `time` and `since` are intervals ago. */

#define PROFILE(field) mw_read(&profile->field)

static MW_APART float gap(float value, const float *other)
{
    return fabsf(value - *other);
}

static inline float within(float value, const float *middle, float reach)
{
    return mw_min(mw_max(value, *middle - reach), *middle + reach);
}

static inline void start(const mw_profile *profile, mw_memory *memory, float value)
{
    memory->started = 1;
    memory->time = memory->since = 0;
    memory->last = memory->baseline = memory->recent =
        mw_min(mw_max(value, -PROFILE(below)), PROFILE(above));
    memory->level = mw_limited(-value, PROFILE(band)) + value;
}

static MW_APART void unwrap(float value, float *angle)
{
    /* Adding 1.5 * 2^23 rounds to whole turns. The nudge sends exactly half a turn upwards. */
    float turns = ((value - *angle) / 360 + 1e-6f) + 12582912.0f;
    *angle += 360 * (turns - 12582912.0f);
}

static inline float repeats(const mw_profile *profile, mw_memory *memory, float value)
{
    float blur = PROFILE(blur);
    if (value != memory->last || fabsf(value - PROFILE(rest_low)) <= blur ||
        fabsf(value - PROFILE(rest_high)) <= blur)
        return memory->repeats = 0;
    return ++memory->repeats / PROFILE(run);
}

static inline float noise(mw_memory *memory, float value, float limit)
{
    float size = mw_min(gap(value, &memory->last), gap(value, &memory->baseline)) / limit;
    memory->roughness += MW_SMOOTHING * (mw_min(size, MW_GROWTH * memory->roughness + 1) - memory->roughness);
    if (memory->kind == MW_NOISE) {
        float excess = size / mw_min(mw_max(MW_QUIET_SHARE * memory->roughness, MW_LEAST_QUIET),
                                     MW_MOST_QUIET) - 1;
        memory->noise = mw_min(mw_max(memory->noise + mw_min(excess, 1), 0), MW_NOISE_OFF);
        if (memory->noise <= 0)
            return 0;
    } else {
        float most = (value - memory->last) * memory->move < 0 ? 1 : MW_RUNNING_ON;
        memory->noise = mw_max(memory->noise + mw_min(size - 1, most), 0);
        if (memory->noise <= MW_NOISE_ON)
            return MW_BRINK / MW_NOISE_ON * memory->noise;
        memory->noise = MW_NOISE_OFF;
    }
    return 2 + memory->roughness;
}

/* `limit` is the step if the move was abrupt, or else the hold. */
static inline float jumps(const mw_profile *profile, mw_memory *memory, float value, int abrupt,
                          float limit)
{
    float size, baseline = memory->baseline, age = memory->since;
    if (memory->kind == MW_STUCK || memory->kind == MW_NOISE) {
        baseline = within(value, &memory->anchor, PROFILE(slope) * age + PROFILE(step));
    } else if (!abrupt) {
        if (baseline == memory->last) {
            memory->baseline = value;
            return 0;
        }
        baseline = within(baseline + (value - memory->last), &memory->anchor,
                     PROFILE(rate) * age + PROFILE(band));
    }
    baseline = mw_max(baseline, mw_min(PROFILE(low) + memory->season, value));
    memory->baseline = mw_min(baseline, mw_max(PROFILE(high) + memory->season, value));

    size = gap(value, &memory->baseline);
    if (memory->peak > PROFILE(hold)) {
        int ordinary = gap(value, &memory->season) < gap(memory->baseline, &memory->season);
        limit = mw_min(2 * PROFILE(rate) * memory->since, PROFILE(hold));
        limit = mw_max(mw_max(limit, PROFILE(step)), MW_SETTLED * memory->peak);
        memory->normal_for = mw_max(memory->normal_for + (ordinary ? memory->time : -memory->time), 0);
        if (memory->normal_for > PROFILE(patience))
            size = 0;
    }
    if (size <= limit) {
        memory->baseline = value;
        memory->peak = 0;
    } else {
        memory->peak = mw_max(memory->peak, size);
    }
    return size / limit;
}

static inline const float *usual(const mw_profile *profile, const mw_memory *memory)
{
    int strayed = gap(memory->baseline, &memory->season) > MW_STRAYED * PROFILE(hold);
    return strayed ? &memory->season : &memory->recent;
}

static MW_APART float beyond(float level, const mw_profile *profile)
{
    return fabsf(level) / mw_read(level > 0 ? &profile->above : &profile->below);
}

static inline float far_off(const mw_profile *profile, mw_memory *memory, float value, int abrupt)
{
    float size = abrupt ? memory->season : memory->level + MW_SMOOTHING * (value - memory->level);
    memory->level = mw_limited(size - value, PROFILE(band)) + value;
    size = mw_min(beyond(memory->level, profile), beyond(memory->level - memory->season, profile));
    return memory->kind == MW_OFFSET || memory->kind == MW_DRIFT ? size / MW_RELEASE : size;
}

static inline void follow_season(const mw_profile *profile, mw_memory *memory)
{
    float drag = memory->level - mw_min(mw_max(memory->level, PROFILE(low)), PROFILE(high));
    memory->season += mw_limited(drag - memory->season, PROFILE(pace) * memory->time);
}

static inline int8_t kind(int8_t before, float stuck, float noisy, float departure, int abrupt)
{
    departure = mw_min(departure, 1);
    if (stuck > mw_max(departure, mw_min(noisy, 1)))
        return MW_STUCK;
    if (noisy > departure)
        return MW_NOISE;
    if (abrupt && before != MW_OFFSET && before != MW_DRIFT)
        return MW_SPIKE;
    return before == MW_HEALTHY || before == MW_DRIFT ? MW_DRIFT : MW_OFFSET;
}

/* Advance a channel's memory by one reading, and return its score. */
static inline float mw_judge(float value, const mw_profile *profile, mw_memory *memory)
{
    float widening, growth = 1, step, stuck, noisy, departure, score;
    const float *truth;
    int abrupt;
    if (!memory->started)
        start(profile, memory, value);
    if (MW_HAS_ANGLES && PROFILE(period) > 0) {
        unwrap(value, &memory->last);
        unwrap(value, &memory->baseline);
        unwrap(value, &memory->recent);
    }
    stuck = repeats(profile, memory, value);
    if (memory->kind == MW_HEALTHY) {
        memory->anchor = memory->baseline;
        memory->normal_for = 0;
        if (memory->repeats == 0)
            memory->since = 0;
    }
    widening = mw_max(memory->time - 1, 0) * PROFILE(slope);
    if (MW_HAS_RATIOS)
        growth = mw_max((memory->baseline + PROFILE(centre)) / PROFILE(ratios_above), 1);
    step = (widening + PROFILE(step)) * growth;
    abrupt = gap(value, &memory->last) > step;

    noisy = noise(memory, value, sqrtf(widening / PROFILE(step) + 1) * PROFILE(rough) * growth);
    truth = usual(profile, memory);
    if (abrupt && gap(value, truth) < 0.5f * gap(memory->baseline, truth)) {
        memory->baseline = value;
        memory->peak = departure = 0;
    } else {
        departure = jumps(profile, memory, value, abrupt, abrupt ? step : PROFILE(hold));
    }
    departure = mw_max(far_off(profile, memory, value, abrupt), departure);
    if (MW_HAS_RANGES && (value < PROFILE(least) || value > PROFILE(most)))
        departure = mw_max(departure, MW_IMPOSSIBLE);

    score = mw_max(stuck, noisy);
    score = sqrtf(score * score + departure * departure);
    if (score > 1) {
        memory->kind = kind(memory->kind, stuck, noisy, departure, abrupt);
    } else {
        memory->kind = MW_HEALTHY;
        memory->recent += MW_SMOOTHING * (value - memory->recent);
        follow_season(profile, memory);
    }
    memory->time = 0;
    memory->move = value - memory->last;
    memory->last = value;
    return score;
}
