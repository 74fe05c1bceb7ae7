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
    return mw_max(mw_min(value, *middle + reach), *middle - reach);
}

static MW_APART float beyond(float level, const mw_profile *profile)
{
    return fabsf(level) / mw_read(level > 0 ? &profile->above : &profile->below);
}

/* The size of a value as the sensor gave it. */
static MW_APART float magnitude(float value, const mw_profile *profile)
{
    return fabsf(value + PROFILE(centre));
}

static MW_APART float growth(float one, float other, const mw_profile *profile)
{
    return mw_max(mw_min(magnitude(one, profile), magnitude(other, profile)) / PROFILE(ratios_above), 1);
}

static MW_APART void smooth(float value, float *mean)
{
    *mean += MW_SMOOTHING * (value - *mean);
}

static MW_APART int8_t is_near(float value, const float *table, const float *reach)
{
    return fabsf(value - mw_read(table)) <= mw_read(reach);
}

static inline void start(const mw_profile *profile, mw_memory *memory, float value)
{
    memory->started = 1;
    memory->repeats = -1;
    memory->time = memory->since = 0;
    memory->last = memory->baseline = memory->recent =
        beyond(value, profile) > MW_IMPLAUSIBLE ? 0 : value;
    memory->level = mw_limited(-value, PROFILE(band)) + value;
}

static MW_APART void unwrap(float value, float *angle)
{
    /* Adding 1.5 * 2^23 rounds to whole turns. The nudge sends exactly half a turn upwards. */
    float turns = ((value - *angle) / 360 + 1e-6f) + 12582912.0f;
    *angle += 360 * (turns - 12582912.0f);
}

static inline float run_limit(const mw_profile *profile, mw_memory *memory, float value)
{
    int8_t gentle = memory->mean_move <= PROFILE(gentle) && memory->kind != MW_STUCK;
    int8_t low = is_near(value, &profile->low_end, &profile->end_band);
    int8_t high = is_near(value, &profile->high_end, &profile->end_band);
    const float *limit = gentle ? &profile->calm_run : &profile->run;
    memory->mid_move = 0;
    if (gentle && (low || high || magnitude(value, profile) <= PROFILE(end_band)))
        return INFINITY;
    if (low || is_near(value, &profile->rest_low, &profile->blur))
        limit = &profile->low_run;
    else if (high || is_near(value, &profile->rest_high, &profile->blur))
        limit = &profile->high_run;
    else
        memory->mid_move = !gentle;
    return mw_read(limit);
}

static inline float repeats(const mw_profile *profile, mw_memory *memory, float value)
{
    float move = gap(value, &memory->last);
    memory->repeats = move == 0 ? memory->repeats + 1 : 0;
    if (memory->repeats <= 1)
        memory->run_limit = run_limit(profile, memory, value);
    if (memory->repeats <= MW_STILL)
        smooth(move, &memory->mean_move);
    return memory->repeats / memory->run_limit;
}

static MW_APART float noise(mw_memory *memory, float value, float limit)
{
    float size = mw_min(gap(value, &memory->last), gap(value, &memory->baseline)) / limit;
    smooth(mw_min(size, MW_GROWTH * memory->roughness + 1), &memory->roughness);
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

static inline float step_limit(const mw_profile *profile, mw_memory *memory, float value,
                               float widening)
{
    float step = widening + PROFILE(step);
    if (MW_HAS_COUNTERS && value < memory->last && PROFILE(fall) < INFINITY) {
        if (value > PROFILE(restart))
            return PROFILE(fall);
        memory->last = memory->baseline = memory->recent = value;
    }
    if (MW_HAS_RATIOS)
        step *= growth(memory->baseline, memory->baseline, profile);
    return mw_max(step, MW_LIVELY * memory->liveliness);
}

static inline void follow(const mw_profile *profile, mw_memory *memory, float value, float step)
{
    float move = value - memory->last, jump = value - memory->baseline;
    float size = mw_min(fabsf(move), fabsf(jump));
    if (size > MW_SHEER * step)
        memory->sheer = memory->move / move < MW_ONWARD && (memory->sheer || memory->peak == 0);
    else if (move / jump > MW_ONWARD || fabsf(jump) < (1 - MW_ONWARD) * memory->peak ||
             memory->peak == 0)
        memory->sheer = 0;
    step = MW_QUICKENING * memory->liveliness + PROFILE(step) / MW_LIVELY;
    smooth(mw_min(size, step), &memory->liveliness);
}

/* `limit` is the step if the move was abrupt, or else the hold. */
static inline float jumps(const mw_profile *profile, mw_memory *memory, float value, int8_t abrupt,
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
    if (memory->peak > PROFILE(held)) {
        int8_t ordinary = gap(value, &memory->season) < gap(memory->baseline, &memory->season);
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
    int8_t strayed = gap(memory->baseline, &memory->season) > MW_STRAYED * PROFILE(hold);
    return strayed ? &memory->season : &memory->recent;
}

static inline float far_off(const mw_profile *profile, mw_memory *memory, float value, int8_t abrupt)
{
    float size = abrupt ? memory->season : memory->level + MW_SMOOTHING * (value - memory->level);
    memory->level = mw_limited(size - value, PROFILE(band)) + value;
    size = mw_min(beyond(memory->level, profile), beyond(memory->level - memory->season, profile));
    return memory->kind == MW_OFFSET || memory->kind == MW_DRIFT ? size / MW_RELEASE : size;
}

static inline void follow_season(const mw_profile *profile, mw_memory *memory)
{
    float drag = memory->level - mw_min(mw_max(memory->level, PROFILE(low)), PROFILE(high));
    float most = PROFILE(pace) * memory->time, level = memory->level - memory->season;
    if (level >= PROFILE(low) && level <= PROFILE(high))
        most *= MW_EBB;
    memory->season += mw_limited(drag - memory->season, most);
}

static inline int8_t kind(int8_t before, float stuck, float noisy, float departure, int8_t abrupt)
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

/* Whether no real process could give a flagged value. */
static inline int8_t is_sure(const mw_profile *profile, const mw_memory *memory, float value)
{
    float far = mw_min(beyond(value, profile), beyond(value - memory->season, profile));
    float size = magnitude(value, profile);
    int8_t amount = MW_HAS_RATIOS && PROFILE(ratios_above) < INFINITY;
    if (size <= PROFILE(unsure))
        return 0;
    if (memory->sheer &&
        !(amount && magnitude(memory->baseline, profile) < size && size < PROFILE(plausible)) &&
        far > (memory->since <= MW_SURE_FOR * PROFILE(patience) ? 1 : MW_IMPLAUSIBLE))
        return 1;
    if (memory->kind == MW_STUCK && memory->repeats > memory->run_limit)
        return memory->mid_move || far > MW_FAR_OUT;
    return memory->kind == MW_NOISE && !amount && memory->roughness > MW_SURELY_NOISE && far <= 1;
}

/* Advance a channel's memory by one reading, set its flag, and return its score. */
static inline float mw_judge(float value, const mw_profile *profile, mw_memory *memory,
                             int8_t *flag)
{
    float widening, rough, step, stuck, noisy, departure, score;
    const float *truth;
    int8_t abrupt, impossible = MW_HAS_RANGES && (value < PROFILE(least) || value > PROFILE(most));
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
    step = step_limit(profile, memory, value, widening);
    abrupt = gap(value, &memory->last) > step;
    rough = sqrtf(widening / PROFILE(step) + 1) * PROFILE(rough);
    if (MW_HAS_RATIOS)
        rough *= growth(value, memory->last, profile);
    if (memory->kind != MW_HEALTHY && !memory->sheer)
        rough *= mw_max(mw_min(beyond(value, profile), beyond(memory->last, profile)), 1);
    noisy = noise(memory, value, rough);
    follow(profile, memory, value, step);
    truth = usual(profile, memory);
    if (abrupt && gap(value, truth) < 0.5f * gap(memory->baseline, truth)) {
        memory->baseline = value;
        memory->peak = departure = 0;
    } else {
        departure = jumps(profile, memory, value, abrupt, abrupt ? step : PROFILE(held));
    }
    departure = mw_max(far_off(profile, memory, value, abrupt || memory->kind == MW_SPIKE), departure);
    if (impossible)
        departure = mw_max(departure, MW_IMPOSSIBLE);

    score = mw_max(stuck, noisy);
    score = sqrtf(score * score + departure * departure);
    if (score > 1) {
        memory->kind = kind(memory->kind, stuck, noisy, departure, abrupt);
        *flag = impossible || is_sure(profile, memory, value) ? MW_FAIL : MW_SUSPECT;
    } else {
        memory->kind = MW_HEALTHY;
        *flag = MW_PASS;
        smooth(value, &memory->recent);
    }
    if (memory->kind == MW_HEALTHY || memory->kind == MW_DRIFT)
        follow_season(profile, memory);
    memory->time = 0;
    memory->move = value - memory->last;
    memory->last = value;
    return score;
}
