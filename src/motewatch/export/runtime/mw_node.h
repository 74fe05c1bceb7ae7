/* One reading of a node, channel by channel, as in motewatch/detect/sweep.py. */

static MW_APART void mw_sweep(float value, float elapsed, const mw_profile *profile,
                              mw_channel *channel)
{
    mw_memory *memory = &channel->memory;
    int8_t flag = MW_NOT_EVALUATED, found = MW_HEALTHY;
    float score = NAN;
    if (!isfinite(value))
        flag = MW_MISSING;
    if (elapsed >= 0 && PROFILE(interval) > 0) {
        elapsed /= PROFILE(interval);
        memory->time += elapsed;
        memory->since += elapsed;
        if (flag != MW_MISSING) {
            score = mw_judge(mw_limited(value, MW_LARGEST), profile, memory, &flag);
            found = memory->kind;
        }
    }
    channel->score = score;
    channel->flag = flag;
    channel->kind = found;
}

static MW_APART int8_t rank(int8_t flag)
{
    return (int8_t)(flag == MW_MISSING ? -1 : flag == MW_NOT_EVALUATED ? 0 : flag);
}

/* A reading takes the flag of its most telling channel; among equals, the highest score tells. */
static inline int mw_most_telling(const mw_channel *channel, int count, int *blamed)
{
    const mw_channel *worst = channel;
    int i;
    for (*blamed = i = 0; i < count; i++, channel++) {
        if (channel->flag == worst->flag ? channel->score > worst->score
                                         : rank(channel->flag) > rank(worst->flag)) {
            worst = channel;
            *blamed = i;
        }
    }
    return worst->flag;
}
