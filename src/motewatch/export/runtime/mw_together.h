/* A node's channels together, as in motewatch/detect/joint/scoring.py and strangeness.py. */

static MW_APART void mw_approach(float value, float share, float *mean)
{
    *mean += share * (value - *mean);
}

/* Pick out the channels that the boundary takes, and their values. Says whether they all passed.
   The table holds a weight for each channel, which is negative if it is not taken. */
static inline int mw_gather(const float *table, mw_channel *channel, int count, const float *values,
                            mw_channel **joined, float *row)
{
    for (; count--; channel++, values++) {
        if (mw_read(table++) < 0)
            continue;
        if (channel->flag != MW_PASS)
            return 0;
        *joined++ = channel;
        *row++ = mw_limited(*values, MW_LARGEST);
    }
    return 1;
}

/* Which of them is furthest from its usual value; or -1 if too many are out of range. */
static inline int mw_least_ordinary(const float *table, const mw_profile *profile, int width,
                                    const float *row)
{
    float furthest = -1;
    int i, blamed = 0, odd = (int)((float)width * MW_ODD_SHARE);
    for (i = 0; i < width; i++, table++, profile++, row++) {
        for (; mw_read(table) < 0; table++)
            profile++;
        if (mw_max(PROFILE(low) - *row, *row - PROFILE(high)) > PROFILE(blur) && odd-- == 0)
            return -1;
        if (fabsf(*row) * mw_read(table) > furthest) {
            furthest = fabsf(*row) * mw_read(table);
            blamed = i;
        }
    }
    return blamed;
}

static inline int mw_largest(const float *row, int width)
{
    int i, largest = 0;
    for (i = 1; i < width; i++)
        if (fabsf(row[i]) > fabsf(row[largest]))
            largest = i;
    return largest;
}

static inline float mw_standing_out(const float *errors, int width, int blamed)
{
    float rest = 0;
    int i;
    for (i = 0; i < width; i++)
        rest += i == blamed ? 0 : errors[i] * errors[i];
    return errors[blamed] * errors[blamed] / (1 + rest / (float)(width - 1));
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

/* Flag the blamed channel, if there is one, while the node's channels are strange together. */
static inline void mw_flag_strange(mw_joint *joint, mw_channel *blamed, float strangeness,
                                   int averaged)
{
    float weight = averaged ? 1 : MW_READING_WEIGHT;
    mw_approach(mw_min(strangeness, MW_STRANGEST), weight, &joint->strangeness);
    if (joint->strangeness < MW_ALARM_ENDS || (!blamed && strangeness > MW_REPAIRED))
        joint->alarmed = 0;
    if (blamed && mw_min(joint->strangeness, strangeness) > (joint->alarmed ? MW_ALARM_ENDS : 1)) {
        joint->alarmed = 1;
        blamed->score = mw_max(strangeness, MW_LEAST_SCORE);
        blamed->kind = MW_UNUSUAL;
        blamed->flag = MW_SUSPECT;
    }
}
