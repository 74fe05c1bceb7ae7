/* A node's channels together, as in motewatch/detect/joint/scoring.py. */

enum { MW_INCOMPLETE, MW_EXPLAINED, MW_ORDINARY };

/* Whether the channels that the boundary takes are each ordinary, and which is least so. */
static inline int mw_survey(const mw_profile *profile, mw_channel *channel, int count,
                            const float *values, mw_channel **blamed)
{
    int found = MW_ORDINARY, spare = count / 16;
    float furthest = -1;
    for (; count--; profile++, channel++, values++) {
        float distance = fabsf(*values) * PROFILE(weight), excess;
        if (PROFILE(weight) < 0)
            continue;
        if (channel->flag == MW_MISSING)
            return MW_INCOMPLETE;
        excess = mw_max(PROFILE(low) - *values, *values - PROFILE(high));
        if (channel->flag != MW_PASS || (excess > PROFILE(blur) && spare-- == 0))
            found = MW_EXPLAINED;
        if (distance > furthest) {
            *blamed = channel;
            furthest = distance;
        }
    }
    return found;
}

/* A kernel's distance levels off; the logarithm of its sum does not. */
static inline float mw_depth(float sum)
{
    return -logf(mw_max(sum, MW_FAINTEST));
}

static inline float mw_strangeness(float distance, float typical, float limit)
{
    return sqrtf(mw_min(mw_max(distance - typical, 0), FLT_MAX) / limit);
}

/* Flag a reading whose channels have been strange together for a while. */
static inline void mw_judge_together(float *smoothed, mw_channel *blamed, float strangeness)
{
    *smoothed += 2 * MW_SMOOTHING * (mw_min(strangeness, 2) - *smoothed);
    if (mw_min(*smoothed, strangeness) > 1) {
        blamed->score = strangeness;
        blamed->kind = MW_UNUSUAL;
        blamed->flag = MW_SUSPECT;
    }
}
